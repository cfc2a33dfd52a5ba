/* Puts a choice into words: what it is, why, and the flags that would ask for it. */
#pragma once

#include "inputs/inputs.h"

/* [{"name", "dtype", "shape", "source"}], for the first set. `source` is a short phrase such as
 * "normal", "ones", "in 0..30521" or a file's name. */
json_t *im_inputs_describe(const im_inputs *inputs);

/* The same list with a "reason" for the values and "axes": [{"name", "size", "reason"}] for the
 * free dimensions. */
json_t *im_inputs_explain(const im_inputs *inputs);
/* The flags that pin the first set's sizes and values, as a list of words. */
json_t *im_inputs_flags(const im_inputs *inputs);
