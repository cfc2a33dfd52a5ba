/* The log-mel front end as a stage. Its first input is a float32 waveform of any shape, and its
 * outputs are "features" and "mask".
 *
 * The stage's target names the variant, unless its key "frontend" holds an object of settings (see
 * engine/logmel/config.h). The outputs are float32 [1, n_mels, frames] and [1, frames], unless
 * im_logmel_stage says otherwise. */
#pragma once

#include "engine/logmel/frontend.h"
#include "runtime/runtime.h"

extern const im_runtime im_logmel_runtime;

/* The keys to add to a stage. */
json_t *im_logmel_stage(const im_logmel_config *config, const im_frame_layout *features,
                        const im_frame_layout *mask);
