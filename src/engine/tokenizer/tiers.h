/* The marks of functions for each instruction set. A hot loop is written once, always inlined, and
 * takes what differs between tiers as constant function arguments. */
#pragma once

#include "base/simd.h"

#if defined(__x86_64__)
#include <immintrin.h>

#define IM_AVX2 __attribute__((target("avx2,bmi,bmi2,popcnt")))
#define IM_AVX512 __attribute__((target("avx512f,avx512bw,avx512dq,avx512vl,bmi,bmi2,popcnt")))
#endif
