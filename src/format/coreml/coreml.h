/* Core ML's packages, compiled bundles and lone models, which can be read on any system. */
#pragma once

#include "format/format.h"

extern const im_format im_coreml_format;

/* As in description.h. A compiled bundle that has neither metadata.json nor model.mil lists no
 * features. The caller releases the description. */
bool im_coreml_describe(const char *path, json_t **description, im_error *err);
