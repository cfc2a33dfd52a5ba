#include "base/simd.h"

bool im_simd_supported(im_simd tier)
{
    switch (tier) {
#if defined(__x86_64__)
    case IM_SIMD_AVX2:
        return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")
            && __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2");
    case IM_SIMD_AVX512:
        return im_simd_supported(IM_SIMD_AVX2) && __builtin_cpu_supports("avx512f")
            && __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq")
            && __builtin_cpu_supports("avx512vl");
#elif defined(__aarch64__)
    case IM_SIMD_NEON:
#endif
    case IM_SIMD_PORTABLE: return true;
    default: return false;
    }
}

im_simd im_simd_best(void)
{
    im_simd tier = IM_SIMD_COUNT - 1;
    while (!im_simd_supported(tier)) {
        tier--;
    }
    return tier;
}

const char *im_simd_name(im_simd tier)
{
    static const char *const names[IM_SIMD_COUNT] = {"portable", "neon", "avx2", "avx512"};
    return names[tier];
}
