/* Twins of one model can keep their channels first, as in NCHW, or last, as in NHWC. */
#pragma once

#include "format/tensor/tensor.h"

typedef enum {
    IM_CHANNELS_STAY,
    IM_CHANNELS_TO_LAST,
    IM_CHANNELS_TO_FIRST, /* that is, just after the batch */
} im_channels_move;

/* The move that gives a tensor the wanted shape, in which -1 stands for any size. It stays if it
 * has that shape already, and if no move would help. */
im_channels_move im_channels_find_move(const im_tensor *tensor, const im_shape *wanted);
im_shape im_channels_moved_shape(const im_shape *shape, im_channels_move move);
/* A copy, which borrows nothing. */
bool im_channels_copy(im_tensor *copy, const im_tensor *tensor, im_channels_move move,
                      im_error *err);
