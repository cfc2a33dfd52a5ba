#include "format/tensor/channels.h"

#include <string.h>

static bool fits(im_shape shape, const im_shape *wanted)
{
    bool same = true;
    for (size_t i = 0; i < shape.rank; i++) {
        same &= wanted->dims[i] < 0 || wanted->dims[i] == shape.dims[i];
    }
    return same;
}

im_channels_move im_channels_find_move(const im_tensor *tensor, const im_shape *wanted)
{
    bool movable = tensor->kind == IM_VALUE_TENSOR && im_dtype_bits(tensor->dtype) >= 8
                && tensor->shape.rank >= 3 && tensor->shape.rank == wanted->rank;
    for (im_channels_move move = IM_CHANNELS_STAY; movable && move <= IM_CHANNELS_TO_FIRST;
         move++) {
        if (fits(im_channels_moved_shape(&tensor->shape, move), wanted)) {
            return move;
        }
    }
    return IM_CHANNELS_STAY;
}

im_shape im_channels_moved_shape(const im_shape *shape, im_channels_move move)
{
    im_shape moved = *shape;
    size_t axes = shape->rank - 1;
    for (size_t i = 0; move != IM_CHANNELS_STAY && i < axes; i++) {
        moved.dims[1 + i] =
            shape->dims[1 + (move == IM_CHANNELS_TO_LAST ? i + 1 : i + axes - 1) % axes];
    }
    return moved;
}

/* Each example is a matrix of channels by places, or of places by channels, and is transposed. */
bool im_channels_copy(im_tensor *copy, const im_tensor *tensor, im_channels_move move,
                      im_error *err)
{
    if (move == IM_CHANNELS_STAY) {
        return im_tensor_copy(copy, tensor, err);
    }
    const im_shape shape = im_channels_moved_shape(&tensor->shape, move);
    size_t count = im_shape_count(&shape);
    if (!im_tensor_create(copy, tensor->name, tensor->dtype, &shape, err)) {
        return false;
    }
    if (count == 0) {
        return true;
    }
    size_t width = im_dtype_bits(tensor->dtype) / 8;
    size_t example = count / (size_t)shape.dims[0];
    size_t columns = move == IM_CHANNELS_TO_LAST ? example / (size_t)tensor->shape.dims[1]
                                                 : (size_t)shape.dims[1];
    for (size_t from = 0; from < count; from++) {
        size_t at = from % example;
        size_t to = from - at + at % columns * (example / columns) + at / columns;
        memcpy((char *)copy->data + to * width, (const char *)tensor->data + from * width, width);
    }
    return true;
}
