/* Which vector instructions this processor has. Code takes a tier as an argument, so that tests
 * can run every one that is supported. */
#pragma once

#include <stdbool.h>

/* In rising order of preference. */
typedef enum {
    IM_SIMD_PORTABLE,
    IM_SIMD_NEON,
    IM_SIMD_AVX2,   /* with FMA, BMI1 and BMI2 */
    IM_SIMD_AVX512, /* F, BW, DQ and VL, on top of AVX2 */
    IM_SIMD_COUNT,
} im_simd;

bool im_simd_supported(im_simd tier);
im_simd im_simd_best(void);
const char *im_simd_name(im_simd tier);
