/* Our own vector add: the plain loop, and the tuned kernels that submissions are measured against.
 */
#pragma once

#include "base/simd.h"

#include <stddef.h>

void im_add_plain(const float *x, const float *y, float *out, size_t n);
/* The output must not overlap the inputs. */
void im_add_tuned(const float *x, const float *y, float *out, size_t n, size_t threads,
                  im_simd tier);

/* Source text, in the form that a submission has. */
extern const char im_add_plain_c[];
extern const char im_add_torch[];
extern const char im_add_torch_reusing[];
extern const char im_add_opencl[];
extern const char im_add_cuda[];
