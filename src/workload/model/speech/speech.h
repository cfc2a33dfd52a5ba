/* The feed of speech models: log-mel features, generated or made from audio, and with
 * --include-frontend the making of them as a stage of the timed call. */
#pragma once

#include "workload/model/feed.h"

extern const im_feed im_speech_feed;
/* Seconds of computing for each second of audio. */
extern const im_metric im_real_time_factor;
