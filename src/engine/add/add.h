/* Our own vector add: the plain loop, and the tuned kernel that C submissions are measured against.
 */
#pragma once

#include "base/simd.h"

#include <stddef.h>

void im_add_plain(const float *x, const float *y, float *out, size_t n);
/* The output must not overlap the inputs. */
void im_add_tuned(const float *x, const float *y, float *out, size_t n, size_t threads,
                  im_simd tier);
