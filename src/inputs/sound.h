/* Which input of a model takes a waveform, and in what pieces. */
#pragma once

#include "inputs/study.h"

typedef struct {
    bool found;
    size_t input, axis;
    /* Of the first strided window: its step, and how many earlier samples it reaches back over.
     * They are 1 and 0 if the graph shows none. */
    int64_t stride, overlap;
    bool takes_rate;
    size_t rate_input;
    int64_t rate; /* that its metadata or its graph gives, or 0 */
} im_sound;

im_sound im_sound_find(const im_study *study);
/* Whether it could be one waveform, or a batch of them; `axis` gets that of the samples. */
bool im_sound_fits(const im_shape *shape, size_t *axis);
