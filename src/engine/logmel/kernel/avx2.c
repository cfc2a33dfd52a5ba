/* The kernel for AVX2. */
#include "engine/logmel/kernel/kernel.h"

#if defined(__x86_64__)

#define KERNEL im_logmel_avx2
#define LANES 8
#define TARGET __attribute__((target("avx2,fma")))

#include "engine/logmel/kernel/vector.h"

#include <immintrin.h>

INLINE vec multiply_add(vec a, vec b, vec c)
{
    return _mm256_fmadd_ps(a, b, c);
}

INLINE vec maximum(vec a, vec b)
{
    return _mm256_max_ps(a, b);
}

INLINE vec square_root(vec a)
{
    return _mm256_sqrt_ps(a);
}

INLINE vec load_quads(const float *from, size_t step)
{
    return _mm256_loadu2_m128(from + step, from);
}

INLINE void store_quads(float *to, size_t step, vec value)
{
    _mm256_storeu2_m128(to + step, to, value);
}

INLINE void transpose_quads(vec *rows)
{
    vec low01 = _mm256_unpacklo_ps(rows[0], rows[1]), high01 = _mm256_unpackhi_ps(rows[0], rows[1]);
    vec low23 = _mm256_unpacklo_ps(rows[2], rows[3]), high23 = _mm256_unpackhi_ps(rows[2], rows[3]);
    rows[0] = _mm256_shuffle_ps(low01, low23, 0x44);
    rows[1] = _mm256_shuffle_ps(low01, low23, 0xEE);
    rows[2] = _mm256_shuffle_ps(high01, high23, 0x44);
    rows[3] = _mm256_shuffle_ps(high01, high23, 0xEE);
}

#include "engine/logmel/kernel/body.h"

#endif
