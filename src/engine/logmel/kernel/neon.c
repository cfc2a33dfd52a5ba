/* The kernel for 64-bit Arm. */
#include "engine/logmel/kernel/kernel.h"

#if defined(__aarch64__)

#define KERNEL im_logmel_neon
#define LANES 4
#define TARGET

#include "engine/logmel/kernel/vector.h"

#include <arm_neon.h>

INLINE vec multiply_add(vec a, vec b, vec c)
{
    return (vec)vfmaq_f32((float32x4_t)c, (float32x4_t)a, (float32x4_t)b);
}

INLINE vec maximum(vec a, vec b)
{
    return (vec)vmaxq_f32((float32x4_t)a, (float32x4_t)b);
}

INLINE vec square_root(vec a)
{
    return (vec)vsqrtq_f32((float32x4_t)a);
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
    float32x4x2_t even = vzipq_f32((float32x4_t)rows[0], (float32x4_t)rows[2]);
    float32x4x2_t odd = vzipq_f32((float32x4_t)rows[1], (float32x4_t)rows[3]);
    rows[0] = (vec)vzip1q_f32(even.val[0], odd.val[0]);
    rows[1] = (vec)vzip2q_f32(even.val[0], odd.val[0]);
    rows[2] = (vec)vzip1q_f32(even.val[1], odd.val[1]);
    rows[3] = (vec)vzip2q_f32(even.val[1], odd.val[1]);
}

#include "engine/logmel/kernel/body.h"

#endif
