/* Turns a waveform into log-mel features. */
#pragma once

#include "base/simd.h"
#include "engine/logmel/config.h"

typedef enum {
    IM_MELS_BY_FRAMES,
    IM_FRAMES_BY_MELS,
} im_feature_order;

typedef struct im_logmel im_logmel;

/* Makes all the tables and working space. The tier must be one that this processor supports. */
bool im_logmel_create(const im_logmel_config *config, im_simd tier, im_logmel **logmel,
                      im_error *err);
/* Crops and pads the samples, then writes n_mels values for each frame that im_framing_of counts.
 * Allocates nothing; one thread at a time. */
void im_logmel_run(im_logmel *logmel, const float *samples, size_t count, im_feature_order order,
                   float *features);
void im_logmel_free(im_logmel *logmel);
