/* TFLite models. The first subgraph is the one that runs, and its tensors name the ports. */
#pragma once

#include "format/format.h"

extern const im_format im_tflite_format;

/* Fills in the signature, and appends the names of the custom operators. Free both even if this
 * fails. */
bool im_tflite_read(im_bytes bytes, im_signature *signature, json_t *custom, im_error *err);
