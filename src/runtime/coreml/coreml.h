/* Core ML models, through coremltools in the Python host. Its adapter finds the model's description
 * (see format/coreml/description.h) and its compute units as the stage's "description" and "units".
 */
#pragma once

#include "runtime/compute_units.h"
#include "runtime/runtime.h"

extern const im_runtime im_coreml;

/* What a --device means to it, "cpu" being CPU_ONLY. NULL with a message if nothing. */
const im_compute_units *im_coreml_units(const char *device, im_error *err);
