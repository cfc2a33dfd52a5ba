/* The arithmetic of the front end, on a block of consecutive frames, one in each vector lane.
 * body.h is its one source, and each instruction set has a file that compiles it. */
#pragma once

#include "engine/logmel/fft.h"
#include "engine/logmel/filters.h"

/* "Rows" are vectors: one float for each lane, aligned. */
typedef struct {
    size_t n_fft;
    size_t hop_length;
    size_t win_length;
    size_t reach;  /* the samples that a frame reads: win_length, up to a multiple of 4 */
    float *window; /* zero from win_length to reach */
    bool remove_dc;
    float preemphasis;
    /* An even n_fft is transformed as half as many complex numbers, and then untangled. */
    im_fft fft;
    im_complex *untangle; /* NULL when n_fft is odd */
    bool magnitude;
    im_mel_bank bank;
    float log_offset;
    float log_floor;
    bool take_log;
    float level_scale; /* applied to the natural logarithm */
    float level_shift;

    float *work;     /* 2 * fft.smooth_size + 4 rows; twice that with a chirp */
    float *spectrum; /* a row for each bin */
    float *levels;   /* a row for each band, then a row of their maximum */
} im_logmel_plan;

typedef struct {
    double sum;
    double sum_of_squares;
} im_moments;

typedef struct {
    size_t lanes;
    /* Fills plan->levels from the frames that start at `samples`. `centre` is taken from each
     * sample, and each band's energy is multiplied by `gain`. */
    void (*analyse)(const im_logmel_plan *plan, const float *samples, float centre, float gain);
    /* Copies the first `frames` lanes of plan->levels. One of the strides is 1. */
    void (*store)(const im_logmel_plan *plan, size_t frames, float *out, size_t band_stride,
                  size_t frame_stride);
    void (*raise)(float *values, size_t count, float least);
    im_moments (*moments)(const float *values, size_t count, float centre);
} im_logmel_kernel;

extern const im_logmel_kernel im_logmel_portable;
extern const im_logmel_kernel im_logmel_neon;
extern const im_logmel_kernel im_logmel_avx2;
extern const im_logmel_kernel im_logmel_avx512;
