#include "quality/view.h"

#include <string.h>

bool im_tensor_is_called(const im_tensor *tensor, const char *const *words)
{
    while (*words && !strcasestr(tensor->name, *words)) {
        words++;
    }
    return *words != NULL;
}

bool im_tensor_holds_ids(const im_tensor *tensor)
{
    return tensor->dtype == IM_BOOL
        || (im_dtype_is_integer(tensor->dtype) && im_dtype_bits(tensor->dtype) >= 32);
}

static size_t last_size(const im_shape *shape)
{
    return shape->rank ? (size_t)shape->dims[shape->rank - 1] : 1;
}

/* The first input that is a row of values for each example, and is a mask or else is token ids. */
static const im_tensor *find_sequence(const im_tensors *inputs, size_t examples, bool mask)
{
    static const char *const masks[] = {"mask", NULL};
    static const char *const others[] = {"mask", "type", "segment", "position", "len", NULL};
    for (const im_tensor *input = inputs->items; input < inputs->items + inputs->count; input++) {
        if (input->kind == IM_VALUE_TENSOR && input->dtype != IM_STRING && input->shape.rank
            && im_shape_count(&input->shape) == examples * last_size(&input->shape)
            && (mask ? im_tensor_is_called(input, masks)
                     : im_tensor_holds_ids(input) && !im_tensor_is_called(input, others))) {
            return input;
        }
    }
    return NULL;
}

bool im_view_of(const im_tensor *output, const im_tensors *inputs, size_t example, size_t examples,
                im_view *view, im_error *err)
{
    const im_shape *whole = &output->shape;
    size_t count = im_shape_count(whole);
    bool batched = whole->rank && whole->dims[0] == (int64_t)examples;
    if (count == 0) {
        return im_fail(err, "its output \"%s\" is empty", output->name);
    }
    if (!batched && examples > 1) {
        return im_fail(err,
                       "the first axis of its output \"%s\" is not the %zu examples of a call; use "
                       "--batch-size 1, or name another with --quality-output",
                       output->name, examples);
    }
    *view = (im_view){.tensor = output,
                      .first = example * (count / examples),
                      .count = count / examples,
                      .ids = find_sequence(inputs, examples, false),
                      .mask = find_sequence(inputs, examples, true),
                      .example = example};
    const im_tensor *sequence = view->ids ? view->ids : view->mask;
    size_t tokens = sequence ? last_size(&sequence->shape) : 0;
    view->by_token = whole->rank == 2U + batched && whole->dims[batched] == (int64_t)tokens;
    /* A decoder's mask covers its cache too, and so may be the longer. */
    view->mask =
        view->by_token && view->mask && last_size(&view->mask->shape) >= tokens ? view->mask : NULL;
    view->ids = view->by_token ? view->ids : NULL;
    for (size_t axis = batched; axis < whole->rank; axis++) {
        if (whole->dims[axis] > 1 || view->by_token) {
            view->shape.dims[view->shape.rank++] = whole->dims[axis];
        }
    }
    return true;
}

size_t im_view_width(const im_view *view)
{
    return last_size(&view->shape);
}

static double at_position(const im_view *view, const im_tensor *sequence, size_t position)
{
    size_t end = (view->example + 1) * last_size(&sequence->shape);
    return im_dtype_get(sequence->dtype, sequence->data,
                        end - (size_t)view->shape.dims[0] + position);
}

bool im_view_is_padding(const im_view *view, size_t position)
{
    /* PyTorch's key_padding_mask marks the padding, where an attention mask marks the rest. */
    static const char *const inverted[] = {"pad", NULL};
    return view->mask
        && (at_position(view, view->mask, position) != 0)
               == im_tensor_is_called(view->mask, inverted);
}

int64_t im_view_token(const im_view *view, size_t position)
{
    return view->ids && position < (size_t)view->shape.dims[0]
                && !im_view_is_padding(view, position)
             ? (int64_t)at_position(view, view->ids, position)
             : -1;
}

void im_view_copy(const im_view *view, size_t first, size_t count, float *out)
{
    const im_tensor *tensor = view->tensor;
    if (tensor->dtype == IM_FLOAT32) {
        memcpy(out, (const float *)tensor->data + view->first + first, count * sizeof *out);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        out[i] = (float)im_dtype_get(tensor->dtype, tensor->data, view->first + first + i);
    }
}
