/* The vector type of a kernel file, which first defines LANES and TARGET, its function attribute.
 * Each such file then supplies these, before it includes body.h:
 *
 *   multiply_add(a, b, c)        a * b + c
 *   maximum(a, b), square_root(a)
 *   load_quads(from, step)       4 floats from `from`, the next 4 from `from + step`, and so on
 *   store_quads(to, step, v)     the reverse
 *   transpose_quads(rows)        transposes each of the 4 x 4 squares that 4 vectors make
 */
#pragma once

#include "engine/logmel/kernel/kernel.h"

#include <string.h>

#define INLINE TARGET static inline __attribute__((always_inline))
#define UNROLLED _Pragma("GCC unroll 8")

typedef float vec __attribute__((vector_size(LANES * sizeof(float))));
typedef int32_t int_vec __attribute__((vector_size(LANES * sizeof(float))));

INLINE vec splat(float value)
{
    return value - (vec){0};
}

INLINE vec load(const float *from)
{
    vec value;
    memcpy(&value, from, sizeof value);
    return value;
}

INLINE void store(float *to, vec value)
{
    memcpy(to, &value, sizeof value);
}
