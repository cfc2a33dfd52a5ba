/* The shapes and values that a Core ML model gets where the user gave none. */
#pragma once

#include "format/coreml/description.h"

/* `shapes` and `values` are as in inputs/inputs.h, and get an entry for each input that needs one.
 * `supplied`, which may be NULL, holds the inputs that are already made. Refuses a shape that the
 * model does not take. */
bool im_coreml_add_defaults(const json_t *description, const im_tensors *supplied, json_t *shapes,
                            json_t *values, im_error *err);
