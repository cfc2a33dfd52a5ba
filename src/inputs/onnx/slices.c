#include "inputs/onnx/slices.h"

enum {
    SURE_SENTINEL = 1 << 20,
    ROUND_SENTINEL = 9999,
};

static void gather(im_flow *flow)
{
    const im_fact *data = im_flow_input(flow, 0);
    const im_fact *indices = im_flow_input(flow, 1);
    size_t axis = 0;
    if (!im_flow_axis(im_onnx_integer(flow->node, "axis", 0, 0), data->rank, &axis)
        || !indices->dims) {
        return;
    }
    flow->has_rank = true;
    for (size_t i = 0; i < data->rank + indices->rank - 1; i++) {
        bool inside = i >= axis && i < axis + indices->rank;
        im_flow_add_dim(flow, inside ? indices->dims[i - axis]
                                     : data->dims[i < axis ? i : i + 1 - indices->rank]);
    }
    im_flow_pick(flow, axis);
    if (indices->counts) {
        im_flow_limit(flow, indices->top, data->dims[axis]);
    }
    for (size_t i = 0, at = 0; data->items && data->rank == 1 && i < indices->item_count; i++) {
        bool known = im_size_is_number(indices->items[i])
                  && im_flow_axis(indices->items[i].offset, data->item_count, &at);
        im_flow_add_item(flow, known ? data->items[at] : (im_size){0});
    }
}

/* Exporters write "to the end" as any large number that is easy to type, not only the greatest. */
static bool is_sentinel(im_size end)
{
    int64_t size = im_size_is_number(end) ? llabs(end.offset) : 0;
    int64_t digits = size + size % 2;
    while (digits >= 10 && digits % 10 == 0) {
        digits /= 10;
    }
    return size >= SURE_SENTINEL
        || (size >= ROUND_SENTINEL && (digits == 1 || (size & (size + 1)) == 0));
}

/* Where an end of a slice falls on an axis of this size. */
static im_size bound(im_size end, im_size size)
{
    if (!im_size_is_number(end)) {
        return end;
    }
    if (im_size_is_number(size) ? llabs(end.offset) > size.offset : is_sentinel(end)) {
        return end.offset < 0 ? im_size_of(0) : size;
    }
    return end.offset < 0 ? im_size_plus(size, end) : end;
}

/* A stretch from further in must be there, whereas one from an edge may be only a cap. */
static void reach(im_flow *flow, im_size size, im_size start, im_size end)
{
    int64_t from = im_size_is_number(start) && !is_sentinel(start) ? start.offset : 0;
    int64_t to = im_size_is_number(end) && !is_sentinel(end) ? end.offset : 0;
    im_flow_reach(flow, size, from > 1 ? IM_MAX(from + 1, to) : 0, IM_MAX(to, -from));
}

static im_size sliced(im_flow *flow, im_size size, im_size start, im_size end, int64_t step)
{
    if (step == -1 && im_size_is(start, -1) && is_sentinel(end) && end.offset < 0) {
        return size;
    }
    if (step < 1) {
        return im_size_vague(size);
    }
    /* No model cuts its batch short, so any such end is a sentinel too. */
    if (im_size_axis(size) && IM_AXIS_POSITION(size.a) == 0 && flow->rank > 1
        && im_size_is(start, 0) && im_size_is_number(end) && end.offset > 1) {
        end = im_size_of(IM_SIZE_HUGE);
    }
    reach(flow, size, start, end);
    im_flow_limit(flow, end, size);
    im_size length = im_size_minus(bound(end, size), bound(start, size));
    length =
        im_size_over(im_size_plus(length, im_size_of((double)step - 1)), im_size_of((double)step));
    return length.divisor || length.a ? length : im_size_vague(size);
}

/* Takes rows of a list or a small matrix, forwards or the whole of it backwards. */
static void slice_items(im_flow *flow, const im_fact *data, im_size start, int64_t step)
{
    im_size first = bound(start, data->dims[0]);
    int64_t rows = data->dims[0].offset;
    if (!im_size_is_number(first) || !im_size_is_number(flow->dims[0]) || rows < 1) {
        return;
    }
    int64_t width = (int64_t)data->item_count / rows;
    flow->has_items = true;
    for (int64_t i = 0; i < IM_MIN(flow->dims[0].offset, rows) * width; i++) {
        size_t at = (size_t)((first.offset + i / width * step) * width + i % width);
        im_flow_add_item(flow, at < data->item_count ? data->items[at] : (im_size){0});
    }
}

static void slice(im_flow *flow)
{
    const im_fact *data = im_flow_input(flow, 0);
    const im_onnx_attribute *starts = im_onnx_attribute_named(flow->node, "starts");
    int64_t axes[IM_MAX_ITEMS];
    int64_t steps[IM_MAX_ITEMS];
    size_t axis_count = 0;
    size_t step_count = 0;
    bool known = im_flow_numbers(flow, "axes", 3, axes, &axis_count)
              && im_flow_numbers(flow, "steps", 4, steps, &step_count);
    size_t count = axis_count ? axis_count
                 : starts     ? starts->count
                              : im_flow_input(flow, 1)->item_count;
    if (!known || !count || !im_flow_copy_dims(flow, 0)) {
        im_flow_blur(flow);
        return;
    }
    flow->counts = data->counts;
    for (size_t i = 0, axis = 0;
         i < count && im_flow_axis(axis_count ? axes[i] : (int64_t)i, flow->rank, &axis); i++) {
        im_size start = im_flow_item(flow, "starts", 1, i);
        im_size first = bound(start, data->dims[axis]);
        int64_t step = i < step_count ? steps[i] : 1;
        flow->dims[axis] =
            sliced(flow, flow->dims[axis], start, im_flow_item(flow, "ends", 2, i), step);
        if (step == 1 && im_size_is_number(first)
            && !im_size_same(flow->dims[axis], data->dims[axis])) {
            flow->cut = (im_cut){(int64_t)axis - (int64_t)flow->rank, first.offset};
        }
        if (data->items && count == 1 && axis == 0) {
            slice_items(flow, data, start, step);
        }
    }
}

static void split(im_flow *flow)
{
    int64_t sizes[IM_MAX_ITEMS];
    size_t count = 0;
    size_t axis = 0;
    if (!im_flow_copy_dims(flow, 0)
        || !im_flow_axis(im_onnx_integer(flow->node, "axis", 0, 0), flow->rank, &axis)) {
        return;
    }
    im_size whole = flow->dims[axis];
    im_size total = im_size_of(0);
    bool known = im_flow_numbers(flow, "split", 1, sizes, &count);
    flow->for_all = true;
    flow->dims[axis] = known && !count
                         ? im_size_over(whole, im_size_of((double)flow->node->output_count))
                         : im_size_vague(whole);
    flow->cut.first = flow->dims[axis].offset * (int64_t)flow->output;
    for (size_t i = 0; known && i < count; i++) {
        if (i == flow->output) {
            flow->dims[axis] = im_size_of((double)sizes[i]);
            flow->cut.first = total.offset;
        }
        total = im_size_plus(total, im_size_of((double)sizes[i]));
    }
    flow->cut.axis = im_size_is_number(flow->dims[axis]) ? (int64_t)axis - (int64_t)flow->rank : 0;
    if (known && count && flow->output == 0) {
        im_flow_equate(flow, whole, total);
    }
}

const im_flow_rule im_flow_slices[] = {
    {"Gather", gather},
    {"Slice", slice},
    {"Split", split},
    {0},
};
