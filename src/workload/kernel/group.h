/* One size: all the programs side by side, every call of theirs refereed. */
#pragma once

#include "workload/kernel/grading.h"

/* Refuses a size that will not fit in memory. `labelled` puts the size into the cases' names. */
bool im_kernel_add_group(const im_spec *spec, im_grading *grading, const im_shape *size,
                         bool labelled, im_error *err);
