/* Asks for generated features and a mask of ones, for a model that is timed without audio. */
#pragma once

#include "workload/model/speech/setup.h"

/* Adds to the feeding's shapes, and returns its --input values with the mask's. What the user gave
 * with --shape, --dim, --input or --inputs stays as it is. */
json_t *im_speech_request_stand_ins(im_feeding *feeding, const im_speech_setup *setup);

/* What --input gives the input, or NULL. */
const char *im_speech_given_value(const im_feeding *feeding, const im_port *port);
