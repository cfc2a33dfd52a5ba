/* The tables for a complex Fourier transform of any size. engine/checker/fft.h carries it out. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct {
    float re;
    float im;
} im_complex;

/* A size with no prime factor above 5 is transformed in place, one pass for each radix. Any other
 * becomes a convolution of such a size with a chirp (Bluestein's method). */
typedef struct {
    size_t size;
    size_t smooth_size; /* what the passes transform */
    uint8_t radices[20];
    size_t pass_count;
    im_complex *roots;    /* exp(-2 pi i k / smooth_size) */
    uint32_t *scrambled;  /* where the passes leave bin k */
    uint32_t *position;   /* where the whole transform leaves bin k; entry `size` is bin 0 again */
    im_complex *chirp;    /* NULL when the size is smooth */
    im_complex *response; /* the spectrum of the chirp's conjugate, over smooth_size */
} im_fft;

/* For sizes from 2 to 32768. */
void im_fft_init(im_fft *fft, size_t size);
void im_fft_free(im_fft *fft);
/* exp(-2 pi i k / n) for k below `count`. The caller frees them. */
im_complex *im_fft_roots(size_t n, size_t count);
