/* The analysis window and the mel filter bank, of which only the non-zero weights are kept. */
#pragma once

#include "engine/logmel/config.h"

typedef struct {
    uint32_t first_bin;
    uint32_t bin_count;
} im_mel_band;

typedef struct {
    im_mel_band *bands;
    size_t band_count;
    float *weights; /* those of each band in turn */
} im_mel_bank;

void im_mel_bank_init(im_mel_bank *bank, const im_logmel_config *config);
void im_mel_bank_free(im_mel_bank *bank);

double im_window_at(im_window window, size_t index, size_t length);
