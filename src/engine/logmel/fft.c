#include "engine/logmel/fft.h"

#include "base/memory.h"

#include <complex.h>
#include <math.h>

static double complex root(size_t k, size_t n)
{
    double angle = 2 * M_PI * (double)(k % n) / (double)n;
    return cos(angle) - sin(angle) * I;
}

static im_complex narrow(double complex value)
{
    return (im_complex){(float)creal(value), (float)cimag(value)};
}

im_complex *im_fft_roots(size_t n, size_t count)
{
    im_complex *roots = im_alloc(count, sizeof *roots);
    for (size_t k = 0; k < count; k++) {
        roots[k] = narrow(root(k, n));
    }
    return roots;
}

/* False if the size is not smooth. The widest radix goes last, where there are no twiddles. */
static bool choose_radices(im_fft *fft)
{
    size_t left = fft->smooth_size;
    fft->pass_count = 0;
    while (left > 1) {
        uint8_t radix = left % 5 == 0 ? 5 : 3;
        if (left % radix != 0) {
            int twos = __builtin_ctzll(left);
            radix = twos % 3 == 0 ? 8 : twos > 1 ? 4 : 2;
        }
        if (left % radix != 0) {
            return false;
        }
        fft->radices[fft->pass_count++] = radix;
        left /= radix;
    }
    return true;
}

static uint32_t reverse_digits(const im_fft *fft, size_t bin)
{
    size_t position = 0;
    for (size_t pass = 0; pass < fft->pass_count; pass++) {
        position = position * fft->radices[pass] + bin % fft->radices[pass];
        bin /= fft->radices[pass];
    }
    return (uint32_t)position;
}

/* One pass of the kernel's transform, in double precision and with no regard for speed. */
static void exact_pass(double complex *data, size_t size, size_t length, size_t radix)
{
    size_t span = length / radix;
    for (size_t start = 0; start < size; start += length) {
        for (size_t j = 0; j < span; j++) {
            double complex sums[8] = {0};
            for (size_t q = 0; q < radix; q++) {
                for (size_t i = 0; i < radix; i++) {
                    sums[q] += data[start + j + i * span] * root(q * (j + i * span), length);
                }
            }
            for (size_t q = 0; q < radix; q++) {
                data[start + j + q * span] = sums[q];
            }
        }
    }
}

static void make_chirp(im_fft *fft)
{
    size_t size = fft->smooth_size;
    double complex *filter = im_alloc(size, sizeof *filter);
    fft->chirp = im_alloc(fft->size, sizeof *fft->chirp);
    for (size_t k = 0; k < fft->size; k++) {
        double complex chirp = root(k * k, 2 * fft->size);
        fft->chirp[k] = narrow(chirp);
        filter[k] = filter[k ? size - k : 0] = conj(chirp) / (double)size;
    }
    for (size_t pass = 0, length = size; pass < fft->pass_count; length /= fft->radices[pass++]) {
        exact_pass(filter, size, length, fft->radices[pass]);
    }
    fft->response = im_alloc(size, sizeof *fft->response);
    for (size_t k = 0; k < size; k++) {
        fft->response[k] = narrow(filter[fft->scrambled[k]]);
    }
    free(filter);
}

void im_fft_init(im_fft *fft, size_t size)
{
    *fft = (im_fft){.size = size, .smooth_size = size};
    while (!choose_radices(fft)) {
        fft->smooth_size = IM_MAX(fft->smooth_size + 1, 2 * size - 1);
    }
    bool smooth = fft->smooth_size == size;
    fft->roots = im_fft_roots(fft->smooth_size, fft->smooth_size);
    fft->scrambled = im_alloc(fft->smooth_size, sizeof *fft->scrambled);
    for (size_t k = 0; k < fft->smooth_size; k++) {
        fft->scrambled[k] = reverse_digits(fft, k);
    }
    fft->position = im_alloc(size + 1, sizeof *fft->position);
    for (size_t k = 0; k < size; k++) {
        fft->position[k] = smooth ? fft->scrambled[k] : (uint32_t)k;
    }
    if (!smooth) {
        make_chirp(fft);
    }
}

void im_fft_free(im_fft *fft)
{
    free(fft->roots);
    free(fft->scrambled);
    free(fft->position);
    free(fft->chirp);
    free(fft->response);
    *fft = (im_fft){0};
}
