/* Chooses and makes the inputs of a group's models, the same for all where that can be. */
#pragma once

#include "workload/model/feed.h"

extern const im_option_set im_input_options;

/* NULL past the last. */
const im_feed *im_feed_at(size_t index);

/* Makes the request from the flags, lets a feed add to it, and settles it. The caller has set the
 * spec, model, point and method, and may have set the feed. `shared` is the request's. */
bool im_feeding_choose(im_feeding *feeding, const im_limits *limits, bool shared, im_error *err);

/* Adds what the model itself offers to the request, and chooses inputs for the signature. */
bool im_feeding_settle(im_feeding *feeding, im_error *err);
/* Makes the model's own inputs, in place of any that it had. */
bool im_feeding_make(im_feeding *feeding, im_error *err);

/* Gives every model inputs, and one input source to those that get the same. */
bool im_feedings_make(im_feeding *feedings, size_t count, im_error *err);

void im_feeding_free(im_feeding *feeding);
