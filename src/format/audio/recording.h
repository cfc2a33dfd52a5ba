/* Reads audio files as mono at a wanted rate. Workers do not call it, which keeps libsndfile and
 * soxr out of them. */
#pragma once

#include "base/memory.h"

/* The most samples in one recording or window: 4.6 hours at 16 kHz. */
#define IM_AUDIO_MAX_SAMPLES ((size_t)1 << 28)

typedef struct {
    float *samples; /* full scale is 1 */
    size_t count;
    const char *doubt; /* NULL, or a phrase to warn with: the header's length was wrong */
} im_recording;

/* Takes what libsndfile reads, whatever the file is called, and averages its channels. Stops after
 * `enough` samples, unless that is 0. A recording has at least one sample, and all are finite. */
bool im_recording_load(const char *path, int sample_rate, size_t enough, im_recording *recording,
                       im_error *err);
void im_recording_free(im_recording *recording);

/* Whether it ends as an audio file does. */
bool im_recording_is_named(const char *name);
/* The path itself, or for a folder the audio files in it, by name. Free each, and the array. */
bool im_recording_list(const char *path, char ***paths, size_t *count, im_error *err);
