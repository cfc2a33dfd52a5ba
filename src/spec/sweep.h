/* Turns options that hold lists into every combination of single values. */
#pragma once

#include "base/buffer.h"
#include "spec/spec.h"

enum {
    IM_MAX_CASES = 4096
};

/* Refuses more than IM_MAX_CASES. */
bool im_sweep_check_count(size_t cases, im_error *err);

/* An array of {"params", "label", "axes"}: each combination of the set's options that have `flags`
 * (IM_OPTION_COMPARES or IM_OPTION_SWEEPS), the first option varying slowest. A label such as
 * "threads=2" names only what varies, and so do the axes. With IM_OPTION_COMPARES, params that are
 * not lists come too. With no lists there is one point. NULL past IM_MAX_CASES. */
json_t *im_sweep_points(const im_options *options, const json_t *values, unsigned flags,
                        im_error *err);

/* A value as a label has it: "2", "cuda", "1x3x224". */
void im_sweep_add_value(im_buffer *label, const json_t *value);
