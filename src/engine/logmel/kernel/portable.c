/* The kernel with no intrinsics: the compiler maps four lanes onto whatever the processor has. */
#define KERNEL im_logmel_portable
#define LANES 4
#define TARGET

#include "engine/logmel/kernel/vector.h"

#include <math.h>

INLINE vec multiply_add(vec a, vec b, vec c)
{
    return a * b + c;
}

INLINE vec maximum(vec a, vec b)
{
    int_vec greater = a > b;
    return (vec)(((int_vec)a & greater) | ((int_vec)b & ~greater));
}

INLINE vec square_root(vec a)
{
    return (vec){sqrtf(a[0]), sqrtf(a[1]), sqrtf(a[2]), sqrtf(a[3])};
}

INLINE vec load_quads(const float *from, size_t step)
{
    (void)step;
    return load(from);
}

INLINE void store_quads(float *to, size_t step, vec value)
{
    (void)step;
    store(to, value);
}

INLINE void transpose_quads(vec *rows)
{
    vec a = rows[0], b = rows[1], c = rows[2], d = rows[3];
    UNROLLED
    for (size_t i = 0; i < 4; i++) {
        rows[i] = (vec){a[i], b[i], c[i], d[i]};
    }
}

#include "engine/logmel/kernel/body.h"
