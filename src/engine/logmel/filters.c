#include "engine/logmel/filters.h"

#include "base/memory.h"

#include <math.h>

/* Slaney's scale is linear up to 1 kHz, which is 15 mels; then 27 mels make a factor of 6.4. */
static double to_mel(im_mel_scale scale, double hertz)
{
    if (scale != IM_MEL_SLANEY) {
        return 1127 * log1p(hertz / 700);
    }
    return hertz < 1000 ? hertz * 0.015 : 15 + 27 * log(hertz / 1000) / log(6.4);
}

static double to_hertz(im_mel_scale scale, double mel)
{
    if (scale != IM_MEL_SLANEY) {
        return 700 * expm1(mel / 1127);
    }
    return mel < 15 ? mel / 0.015 : 1000 * pow(6.4, (mel - 15) / 27);
}

/* Band b rises from corner b to corner b + 1, and falls to corner b + 2. */
static double corner_hertz(const im_logmel_config *config, size_t corner)
{
    double low = to_mel(config->mel_scale, config->f_min);
    double high = to_mel(config->mel_scale, im_logmel_f_max(config));
    return to_hertz(config->mel_scale, low + (high - low) * (double)corner / (config->n_mels + 1));
}

static double triangle(const im_logmel_config *config, const double corners[3], double hertz)
{
    double at[4] = {corners[0], corners[1], corners[2], hertz};
    for (size_t i = 0; config->mel_scale == IM_MEL_KALDI && i < IM_COUNT(at); i++) {
        at[i] = to_mel(IM_MEL_KALDI, at[i]);
    }
    double height = fmin((at[3] - at[0]) / (at[1] - at[0]), (at[2] - at[3]) / (at[2] - at[1]));
    return fmax(height, 0) * (config->area_normalize ? 2 / (corners[2] - corners[0]) : 1);
}

void im_mel_bank_init(im_mel_bank *bank, const im_logmel_config *config)
{
    double bin_hertz = (double)config->sample_rate / config->n_fft;
    uint32_t last_bin = (uint32_t)config->n_fft / 2;
    size_t weight_count = 0;

    *bank = (im_mel_bank){.band_count = (size_t)config->n_mels};
    bank->bands = im_alloc(bank->band_count, sizeof *bank->bands);
    for (size_t b = 0; b < bank->band_count; b++) {
        double corners[] = {corner_hertz(config, b), corner_hertz(config, b + 1),
                            corner_hertz(config, b + 2)};
        im_mel_band *band = &bank->bands[b];
        band->first_bin = IM_MIN((uint32_t)(corners[0] / bin_hertz), last_bin) + 1;
        for (uint32_t k = band->first_bin; k <= last_bin && k * bin_hertz < corners[2]; k++) {
            *IM_PUSH(bank->weights, weight_count) = (float)triangle(config, corners, k * bin_hertz);
            band->bin_count++;
        }
    }
}

void im_mel_bank_free(im_mel_bank *bank)
{
    free(bank->bands);
    free(bank->weights);
    *bank = (im_mel_bank){0};
}

double im_window_at(im_window window, size_t index, size_t length)
{
    bool periodic = window == IM_WINDOW_HANN || window == IM_WINDOW_HAMMING;
    double wave = cos(2 * M_PI * (double)index / (double)(periodic ? length : length - 1));
    switch (window) {
    case IM_WINDOW_HANN:
    case IM_WINDOW_HANN_SYMMETRIC: return 0.5 - 0.5 * wave;
    case IM_WINDOW_HAMMING:
    case IM_WINDOW_HAMMING_SYMMETRIC: return 0.54 - 0.46 * wave;
    case IM_WINDOW_POVEY: return pow(0.5 - 0.5 * wave, 0.85);
    default: return 1;
    }
}
