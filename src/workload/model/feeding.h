/* Chooses and makes the inputs of a group's models, the same for all where that can be. */
#pragma once

#include "workload/model/feed.h"

extern const im_option_set im_input_options;

/* The caller has set the spec, model, point and method. `shared` is as in inputs/inputs.h. */
bool im_feeding_choose(im_feeding *feeding, const im_limits *limits, bool shared, im_error *err);

/* Makes the model's own inputs, in place of any that it had. */
bool im_feeding_make(im_feeding *feeding, im_error *err);

/* Gives every model inputs, and one input source to those that get the same. */
bool im_feedings_make(im_feeding *feedings, size_t count, im_error *err);

void im_feeding_free(im_feeding *feeding);
