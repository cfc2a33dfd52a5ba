/* The Fourier transform of every lane at once: mixed radix, in place, by decimation in frequency.
 * Lanes never meet, so there is no shuffle in it. Part of body.h. */
#pragma once

typedef struct {
    vec re;
    vec im;
} cvec;

INLINE cvec plus(cvec a, cvec b)
{
    return (cvec){a.re + b.re, a.im + b.im};
}

INLINE cvec minus(cvec a, cvec b)
{
    return (cvec){a.re - b.re, a.im - b.im};
}

/* a + ib */
INLINE cvec plus_i(cvec a, cvec b)
{
    return (cvec){a.re - b.im, a.im + b.re};
}

/* a - ib */
INLINE cvec minus_i(cvec a, cvec b)
{
    return (cvec){a.re + b.im, a.im - b.re};
}

INLINE cvec conjugate(cvec a)
{
    return (cvec){a.re, -a.im};
}

INLINE cvec scaled(cvec a, float factor)
{
    return (cvec){a.re * factor, a.im * factor};
}

/* a + b * factor */
INLINE cvec plus_scaled(cvec a, cvec b, float factor)
{
    return (cvec){multiply_add(b.re, splat(factor), a.re), multiply_add(b.im, splat(factor), a.im)};
}

INLINE cvec times(cvec a, im_complex w)
{
    return (cvec){multiply_add(a.re, splat(w.re), -(a.im * w.im)),
                  multiply_add(a.im, splat(w.re), a.re * w.im)};
}

INLINE void butterfly2(cvec *x)
{
    cvec sum = plus(x[0], x[1]);
    x[1] = minus(x[0], x[1]);
    x[0] = sum;
}

INLINE void butterfly3(cvec *x)
{
    const float sin60 = 0.8660254038F;
    cvec sum = plus(x[1], x[2]);
    cvec even = plus_scaled(x[0], sum, -0.5F);
    cvec odd = scaled(minus(x[1], x[2]), sin60);
    x[0] = plus(x[0], sum);
    x[1] = minus_i(even, odd);
    x[2] = plus_i(even, odd);
}

INLINE void butterfly4(cvec *x)
{
    cvec sum02 = plus(x[0], x[2]), gap02 = minus(x[0], x[2]);
    cvec sum13 = plus(x[1], x[3]), gap13 = minus(x[1], x[3]);
    x[0] = plus(sum02, sum13);
    x[1] = minus_i(gap02, gap13);
    x[2] = minus(sum02, sum13);
    x[3] = plus_i(gap02, gap13);
}

INLINE void butterfly5(cvec *x)
{
    const float cos72 = 0.3090169944F, cos144 = -0.8090169944F;
    const float sin72 = 0.9510565163F, sin144 = 0.5877852523F;
    cvec sum14 = plus(x[1], x[4]), gap14 = minus(x[1], x[4]);
    cvec sum23 = plus(x[2], x[3]), gap23 = minus(x[2], x[3]);
    cvec even1 = plus_scaled(plus_scaled(x[0], sum14, cos72), sum23, cos144);
    cvec even2 = plus_scaled(plus_scaled(x[0], sum14, cos144), sum23, cos72);
    cvec odd1 = plus_scaled(scaled(gap14, sin72), gap23, sin144);
    cvec odd2 = plus_scaled(scaled(gap14, sin144), gap23, -sin72);
    x[0] = plus(x[0], plus(sum14, sum23));
    x[1] = minus_i(even1, odd1);
    x[2] = minus_i(even2, odd2);
    x[3] = plus_i(even2, odd2);
    x[4] = plus_i(even1, odd1);
}

INLINE void butterfly8(cvec *x)
{
    const float sin45 = 0.7071067812F;
    cvec even[] = {x[0], x[2], x[4], x[6]};
    cvec odd[] = {x[1], x[3], x[5], x[7]};
    butterfly4(even);
    butterfly4(odd);
    cvec turned1 = minus_i(odd[1], odd[1]), turned3 = plus_i(odd[3], odd[3]);
    x[0] = plus(even[0], odd[0]);
    x[4] = minus(even[0], odd[0]);
    x[1] = plus_scaled(even[1], turned1, sin45);
    x[5] = plus_scaled(even[1], turned1, -sin45);
    x[2] = minus_i(even[2], odd[2]);
    x[6] = plus_i(even[2], odd[2]);
    x[3] = plus_scaled(even[3], turned3, -sin45);
    x[7] = plus_scaled(even[3], turned3, sin45);
}

/* Transforms `radix` values that lie `span` apart, and turns output q by roots[q * turn]. */
INLINE void butterfly(cvec *data, size_t span, size_t radix, const im_complex *roots, size_t turn)
{
    cvec x[8];
    UNROLLED
    for (size_t i = 0; i < radix; i++) {
        x[i] = data[i * span];
    }
    switch (radix) {
    case 2: butterfly2(x); break;
    case 3: butterfly3(x); break;
    case 4: butterfly4(x); break;
    case 5: butterfly5(x); break;
    default: butterfly8(x); break;
    }
    UNROLLED
    for (size_t q = 0; q < radix; q++) {
        data[q * span] = roots && q > 0 ? times(x[q], roots[q * turn]) : x[q];
    }
}

/* Splits each run of `length` values into `radix` shorter transforms. */
INLINE void fft_pass(const im_fft *fft, cvec *data, size_t length, size_t radix)
{
    const im_complex *roots = fft->roots;
    const cvec *end = data + fft->smooth_size;
    size_t span = length / radix;
    size_t step = fft->smooth_size / length;
    for (cvec *run = data; run < end; run += length) {
        butterfly(run, span, radix, NULL, 0);
        for (size_t j = 1; j < span; j++) {
            butterfly(run + j, span, radix, roots, j * step);
        }
    }
}

TARGET static void fft_smooth(const im_fft *fft, cvec *data)
{
    size_t length = fft->smooth_size;
    for (size_t pass = 0; pass < fft->pass_count; length /= fft->radices[pass++]) {
        switch (fft->radices[pass]) {
        case 2: fft_pass(fft, data, length, 2); break;
        case 3: fft_pass(fft, data, length, 3); break;
        case 4: fft_pass(fft, data, length, 4); break;
        case 5: fft_pass(fft, data, length, 5); break;
        default: fft_pass(fft, data, length, 8); break;
        }
    }
}

/* The inverse transform in the middle is a forward one between two conjugations. */
TARGET static void fft_by_convolution(const im_fft *fft, cvec *data)
{
    cvec *product = data + fft->smooth_size;
    for (size_t k = 0; k < fft->size; k++) {
        data[k] = times(data[k], fft->chirp[k]);
    }
    memset(data + fft->size, 0, (fft->smooth_size - fft->size) * sizeof *data);
    fft_smooth(fft, data);
    for (size_t k = 0; k < fft->smooth_size; k++) {
        product[k] = conjugate(times(data[fft->scrambled[k]], fft->response[k]));
    }
    fft_smooth(fft, product);
    for (size_t k = 0; k < fft->size; k++) {
        data[k] = times(conjugate(product[fft->scrambled[k]]), fft->chirp[k]);
    }
}

/* Leaves bin k at data[fft->position[k]]. */
INLINE void fft_run(const im_fft *fft, cvec *data)
{
    if (fft->chirp) {
        fft_by_convolution(fft, data);
    } else {
        fft_smooth(fft, data);
    }
}
