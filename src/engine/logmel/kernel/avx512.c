/* The kernel for AVX-512. */
#include "engine/logmel/kernel/kernel.h"

#if defined(__x86_64__)

#define KERNEL im_logmel_avx512
#define LANES 16
#define TARGET __attribute__((target("avx512f,avx512dq,avx512vl,fma")))

#include "engine/logmel/kernel/vector.h"

#include <immintrin.h>

INLINE vec multiply_add(vec a, vec b, vec c)
{
    return _mm512_fmadd_ps(a, b, c);
}

INLINE vec maximum(vec a, vec b)
{
    return _mm512_max_ps(a, b);
}

INLINE vec square_root(vec a)
{
    return _mm512_sqrt_ps(a);
}

INLINE vec load_quads(const float *from, size_t step)
{
    vec value = _mm512_castps128_ps512(_mm_loadu_ps(from));
    value = _mm512_insertf32x4(value, _mm_loadu_ps(from + step), 1);
    value = _mm512_insertf32x4(value, _mm_loadu_ps(from + 2 * step), 2);
    return _mm512_insertf32x4(value, _mm_loadu_ps(from + 3 * step), 3);
}

INLINE void store_quads(float *to, size_t step, vec value)
{
    _mm_storeu_ps(to, _mm512_castps512_ps128(value));
    _mm_storeu_ps(to + step, _mm512_extractf32x4_ps(value, 1));
    _mm_storeu_ps(to + 2 * step, _mm512_extractf32x4_ps(value, 2));
    _mm_storeu_ps(to + 3 * step, _mm512_extractf32x4_ps(value, 3));
}

INLINE void transpose_quads(vec *rows)
{
    vec low01 = _mm512_unpacklo_ps(rows[0], rows[1]), high01 = _mm512_unpackhi_ps(rows[0], rows[1]);
    vec low23 = _mm512_unpacklo_ps(rows[2], rows[3]), high23 = _mm512_unpackhi_ps(rows[2], rows[3]);
    rows[0] = _mm512_shuffle_ps(low01, low23, 0x44);
    rows[1] = _mm512_shuffle_ps(low01, low23, 0xEE);
    rows[2] = _mm512_shuffle_ps(high01, high23, 0x44);
    rows[3] = _mm512_shuffle_ps(high01, high23, 0xEE);
}

#include "engine/logmel/kernel/body.h"

#endif
