/* Asks for generated features and a mask of ones, for a model that is timed without audio. */
#pragma once

#include "workload/model/speech/setup.h"

/* What the user gave with --shape, --dim, --input or --inputs stays as it is. */
void im_speech_request_stand_ins(im_feeding *feeding, const im_speech_setup *setup);
