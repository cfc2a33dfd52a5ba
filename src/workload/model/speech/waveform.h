/* The feed of models that take a waveform as it is, such as wav2vec2. */
#pragma once

#include "workload/model/feed.h"

extern const im_feed im_waveform_feed;
