/* The log-mel front end as a model sees it: features and a frame mask, as tensors of the model's
 * own types and axis order. */
#pragma once

#include "engine/logmel/config.h"
#include "format/tensor/tensor.h"

/* The shape has -1 for the frames. Any batch comes first, and gets copies of the one example. */
typedef struct {
    im_dtype dtype;
    im_shape shape;
} im_frame_layout;

im_shape im_frame_layout_shape(const im_frame_layout *layout, size_t frames);

typedef struct im_frontend im_frontend;

bool im_frontend_create(const im_logmel_config *config, const im_frame_layout *features,
                        const im_frame_layout *mask, im_frontend **frontend, im_error *err);
/* Makes room for audio of this length. Fails if that is too short for one frame. */
bool im_frontend_reserve(im_frontend *frontend, size_t samples, im_error *err);
/* For a length that was reserved. Allocates nothing. The result, "features" and then "mask", holds
 * until the next call of either function. */
const im_tensors *im_frontend_run(im_frontend *frontend, const float *samples, size_t count);
void im_frontend_free(im_frontend *frontend);
