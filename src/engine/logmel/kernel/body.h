/* The kernel, for any number of lanes. vector.h says what the including file provides. */
#pragma once

#include "engine/logmel/kernel/fft.h"

#include <float.h>

/* Row i gets sample i of every frame. */
INLINE void gather(const im_logmel_plan *plan, const float *samples, float centre,
                   const float *window)
{
    vec *rows = (vec *)plan->work;
    size_t hop = plan->hop_length;
    for (size_t i = 0, reach = plan->reach; i < reach; i += 4) {
        vec quad[4];
        UNROLLED
        for (size_t j = 0; j < 4; j++) {
            quad[j] = load_quads(samples + i + j * hop, 4 * hop);
        }
        transpose_quads(quad);
        UNROLLED
        for (size_t j = 0; j < 4; j++) {
            rows[i + j] = window ? (quad[j] - centre) * window[i + j] : quad[j] - centre;
        }
    }
}

INLINE vec mean_of_rows(const vec *rows, size_t count)
{
    vec sums[4] = {0};
    size_t i = 0;
    for (; i + 4 <= count; i += 4) {
        UNROLLED
        for (size_t j = 0; j < 4; j++) {
            sums[j] += rows[i + j];
        }
    }
    for (; i < count; i++) {
        sums[0] += rows[i];
    }
    return (sums[0] + sums[1] + (sums[2] + sums[3])) / (float)count;
}

/* Kaldi's steps, which look at one frame alone: its first sample stands in for the one before. */
INLINE void emphasise(const im_logmel_plan *plan)
{
    vec *rows = (vec *)plan->work;
    const float *window = plan->window;
    vec mean = plan->remove_dc ? mean_of_rows(rows, plan->win_length) : splat(0);
    vec weight = splat(-plan->preemphasis);
    vec before = rows[0] - mean;
    for (size_t i = 0, length = plan->win_length; i < length; i++) {
        vec sample = rows[i] - mean;
        rows[i] = multiply_add(before, weight, sample) * window[i];
        before = sample;
    }
}

/* Where the window lies among the zeros changes only the phase, so it goes first. */
TARGET static void load_frames(const im_logmel_plan *plan, const float *samples, float centre)
{
    if (plan->remove_dc || plan->preemphasis > 0) {
        gather(plan, samples, centre, NULL);
        emphasise(plan);
    } else {
        gather(plan, samples, centre, plan->window);
    }
    memset((vec *)plan->work + plan->win_length, 0, (plan->n_fft - plan->win_length) * sizeof(vec));
}

INLINE vec power_of(cvec value)
{
    return multiply_add(value.re, value.re, value.im * value.im);
}

/* Even samples are the real parts and odd ones the imaginary. Untangling them doubles each bin,
 * which the window makes up for. */
TARGET static void even_power_spectrum(const im_logmel_plan *plan)
{
    cvec *data = (cvec *)plan->work;
    vec *spectrum = (vec *)plan->spectrum;
    const uint32_t *position = plan->fft.position;
    const im_complex *untangle = plan->untangle;
    size_t half = plan->fft.size;

    fft_run(&plan->fft, data);
    for (size_t k = 0; k <= half / 2; k++) {
        cvec low = data[position[k]];
        cvec high = conjugate(data[position[half - k]]);
        cvec even = plus(low, high);
        cvec odd = times(minus(low, high), untangle[k]);
        spectrum[k] = power_of(minus_i(even, odd));
        spectrum[half - k] = power_of(plus_i(even, odd));
    }
}

TARGET static void odd_power_spectrum(const im_logmel_plan *plan)
{
    vec *rows = (vec *)plan->work;
    cvec *data = (cvec *)plan->work;
    for (size_t i = plan->n_fft; i-- > 0;) {
        rows[2 * i] = rows[i];
        rows[2 * i + 1] = splat(0);
    }
    fft_run(&plan->fft, data);
    for (size_t k = 0; k <= plan->n_fft / 2; k++) {
        ((vec *)plan->spectrum)[k] = power_of(data[plan->fft.position[k]]);
    }
}

TARGET static void apply_bank(const im_logmel_plan *plan)
{
    const vec *spectrum = (const vec *)plan->spectrum;
    const float *weights = plan->bank.weights;
    const im_mel_band *band = plan->bank.bands;
    vec *level = (vec *)plan->levels;
    for (const vec *end = level + plan->bank.band_count; level < end; level++, band++) {
        const vec *bins = spectrum + band->first_bin;
        vec energy = splat(0);
        for (size_t k = 0; k < band->bin_count; k++) {
            energy = multiply_add(bins[k], splat(*weights++), energy);
        }
        *level = energy;
    }
}

/* For positive normal numbers. With x = m * 2^e and m within a factor of sqrt(2) of 1, the series
 * of ln(m) = 2 atanh((m - 1) / (m + 1)) reaches single precision in four terms. */
INLINE vec natural_log(vec x)
{
    const int32_t sqrt_half_bits = 0x3F3504F3;
    int_vec above = (int_vec)x - sqrt_half_bits;
    vec exponent = __builtin_convertvector(above >> 23, vec);
    vec mantissa = (vec)((above & 0x7FFFFF) + sqrt_half_bits);
    vec s = (mantissa - 1) / (mantissa + 1);
    vec square = s * s;
    vec series = multiply_add(square, splat(2.0F / 7), splat(2.0F / 5));
    series = multiply_add(square, series, splat(2.0F / 3));
    series = multiply_add(square, series, splat(2));
    return multiply_add(exponent, splat(0.6931471806F), s * series);
}

TARGET static void compress(const im_logmel_plan *plan, float gain)
{
    vec offset = splat(plan->log_offset), least = splat(plan->log_floor);
    vec scale = splat(plan->level_scale), shift = splat(plan->level_shift);
    vec peak = splat(-FLT_MAX);
    vec *level = (vec *)plan->levels;
    bool take_log = plan->take_log;
    for (const vec *end = level + plan->bank.band_count; level < end; level++) {
        vec energy = maximum(multiply_add(*level, splat(gain), offset), least);
        *level = multiply_add(take_log ? natural_log(energy) : energy, scale, shift);
        peak = maximum(peak, *level);
    }
    *level = peak;
}

TARGET static void analyse(const im_logmel_plan *plan, const float *samples, float centre,
                           float gain)
{
    load_frames(plan, samples, centre);
    if (plan->untangle) {
        even_power_spectrum(plan);
    } else {
        odd_power_spectrum(plan);
    }
    vec *spectrum = (vec *)plan->spectrum;
    for (size_t k = 0; plan->magnitude && k <= plan->n_fft / 2; k++) {
        spectrum[k] = square_root(spectrum[k]);
    }
    apply_bank(plan);
    compress(plan, gain);
}

TARGET static void store_levels(const im_logmel_plan *plan, size_t frames, float *out,
                                size_t band_stride, size_t frame_stride)
{
    const vec *levels = (const vec *)plan->levels;
    size_t bands = plan->bank.band_count;
    size_t b = 0;
    for (; frames == LANES && frame_stride == 1 && b < bands; b++) {
        store(out + b * band_stride, levels[b]);
    }
    for (; frames == LANES && b + 4 <= bands; b += 4) {
        vec quad[] = {levels[b], levels[b + 1], levels[b + 2], levels[b + 3]};
        transpose_quads(quad);
        UNROLLED
        for (size_t j = 0; j < 4; j++) {
            store_quads(out + b + j * frame_stride, 4 * frame_stride, quad[j]);
        }
    }
    for (; b < bands; b++) {
        for (size_t frame = 0; frame < frames; frame++) {
            out[b * band_stride + frame * frame_stride] = plan->levels[b * LANES + frame];
        }
    }
}

TARGET static void raise_values(float *values, size_t count, float least)
{
    size_t i = 0;
    for (; i + LANES <= count; i += LANES) {
        store(values + i, maximum(load(values + i), splat(least)));
    }
    for (; i < count; i++) {
        values[i] = values[i] < least ? least : values[i];
    }
}

/* Single precision carries only short runs, so that the error does not grow with the length. */
TARGET static im_moments moments(const float *values, size_t count, float centre)
{
    const size_t run = 64 * LANES;
    im_moments total = {0};
    size_t i = 0;
    for (; i + run <= count; i += run) {
        vec sums[2] = {0}, squares[2] = {0};
        UNROLLED
        for (size_t j = 0; j < run / LANES; j++) {
            vec value = load(values + i + j * LANES) - centre;
            sums[j % 2] += value;
            squares[j % 2] = multiply_add(value, value, squares[j % 2]);
        }
        vec sum = sums[0] + sums[1], square = squares[0] + squares[1];
        for (size_t lane = 0; lane < LANES; lane++) {
            total.sum += sum[lane];
            total.sum_of_squares += square[lane];
        }
    }
    for (; i < count; i++) {
        double value = values[i] - centre;
        total.sum += value;
        total.sum_of_squares += value * value;
    }
    return total;
}

const im_logmel_kernel KERNEL = {LANES, analyse, store_levels, raise_values, moments};
