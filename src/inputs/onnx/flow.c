#include "inputs/onnx/flow.h"

#include <string.h>

const im_fact *im_flow_input(const im_flow *flow, size_t position)
{
    return im_fact_of(flow->study, im_onnx_input(flow->node, position));
}

im_size im_flow_dim(const im_flow *flow, size_t position, int64_t axis)
{
    return im_fact_dim(flow->study, im_onnx_input(flow->node, position), axis);
}

bool im_flow_numbers(const im_flow *flow, const char *attribute, size_t position,
                     int64_t numbers[IM_MAX_ITEMS], size_t *count)
{
    const im_onnx_attribute *list = im_onnx_attribute_named(flow->node, attribute);
    const im_fact *fact = im_flow_input(flow, position);
    bool known =
        list ? list->count <= IM_MAX_ITEMS : fact->items || !im_onnx_input(flow->node, position);
    *count = !known ? 0 : list ? list->count : fact->items ? fact->item_count : 0;
    for (size_t i = 0; i < *count; i++) {
        im_size size = list ? im_size_of(list->numbers[i]) : fact->items[i];
        numbers[i] = size.offset;
        known = known && im_size_is_number(size);
    }
    return known;
}

im_size im_flow_item(const im_flow *flow, const char *attribute, size_t position, size_t index)
{
    const im_onnx_attribute *list = im_onnx_attribute_named(flow->node, attribute);
    const im_fact *fact = im_flow_input(flow, position);
    if (list) {
        return index < list->count ? im_size_of(list->numbers[index]) : (im_size){0};
    }
    return index < fact->item_count ? fact->items[index] : (im_size){0};
}

bool im_flow_axis(int64_t axis, size_t rank, size_t *position)
{
    *position = (size_t)(axis < 0 ? axis + (int64_t)rank : axis);
    return *position < rank;
}

void im_flow_add_dim(im_flow *flow, im_size size)
{
    flow->has_rank = flow->rank < IM_MAX_RANK;
    if (flow->has_rank) {
        flow->dims[flow->rank++] = size;
    }
}

void im_flow_add_item(im_flow *flow, im_size size)
{
    flow->has_items = flow->item_count < IM_MAX_ITEMS;
    if (flow->has_items) {
        flow->items[flow->item_count++] = size;
    }
}

bool im_flow_copy_dims(im_flow *flow, size_t position)
{
    const im_fact *fact = im_flow_input(flow, position);
    flow->has_rank = fact->dims != NULL;
    flow->rank = fact->rank;
    return fact->dims && memcpy(flow->dims, fact->dims, fact->rank * sizeof *fact->dims);
}

void im_flow_blur(im_flow *flow)
{
    im_flow_copy_dims(flow, 0);
    for (size_t i = 0; i < flow->rank; i++) {
        flow->dims[i] = im_size_vague(flow->dims[i]);
    }
}

void im_flow_copy_items(im_flow *flow, size_t position)
{
    const im_fact *fact = im_flow_input(flow, position);
    flow->counts = fact->counts;
    flow->top = fact->top;
    for (size_t i = 0; i < fact->item_count; i++) {
        im_flow_add_item(flow, fact->items[i]);
    }
}

static im_size broadcast_dim(im_flow *flow, im_size x, im_size y)
{
    if (im_size_is(x, 1) || im_size_is(y, 1)) {
        return im_size_is(x, 1) ? y : x;
    }
    /* A batch of one broadcasts against anything. */
    if ((x.a && y.a) || flow->study->axes[x.a ? x.a : y.a].kind != IM_AXIS_BATCH) {
        im_flow_equate(flow, x, y);
    }
    return im_size_is_number(y) || (!x.divisor && (y.divisor || !x.a)) ? y : x;
}

void im_flow_broadcast(im_flow *flow, const im_size *dims, size_t rank)
{
    if (rank > flow->rank) {
        size_t extra = rank - flow->rank;
        memmove(flow->dims + extra, flow->dims, flow->rank * sizeof *dims);
        for (size_t i = 0; i < extra; i++) {
            flow->dims[i] = im_size_of(1);
        }
        flow->rank = rank;
    }
    flow->has_rank = true;
    for (size_t i = 0; i < rank; i++) {
        im_size *dim = &flow->dims[flow->rank - rank + i];
        *dim = broadcast_dim(flow, *dim, dims[i]);
    }
}

void im_flow_equate(im_flow *flow, im_size x, im_size y)
{
    if (flow->sure) {
        im_study_link(flow->study, (im_link){IM_LINK_GRAPH, x, y, flow->node->op});
    }
}

void im_flow_limit(im_flow *flow, im_size size, im_size most)
{
    if (flow->sure && im_size_is_number(most)) {
        im_study_link(flow->study, (im_link){IM_LINK_LIMIT, size, most, flow->node->op});
    }
}

static void raise_demand(im_size_demand *demand, im_size_demand other)
{
    *demand = other.size > demand->size ? other : *demand;
}

void im_flow_reach(im_flow *flow, im_size size, int64_t needed, int64_t used)
{
    im_axis *axis = &flow->study->axes[size.a];
    const char *op = flow->node->op;
    if (flow->sure && needed > 1) {
        raise_demand(&axis->least,
                     (im_size_demand){im_size_least(size, needed), "as many as are needed", op});
    }
    if (flow->sure && used > 1) {
        raise_demand(&axis->used,
                     (im_size_demand){im_size_least(size, used), "as many as are used", op});
    }
}

void im_flow_pick(im_flow *flow, size_t axis)
{
    const im_fact *data = im_flow_input(flow, 0);
    const im_fact *places = im_flow_input(flow, 1);
    bool known = places->item_count > 0;
    for (size_t i = 0; known && i < places->item_count; i++) {
        int64_t place = places->items[i].offset;
        known = im_size_is_number(places->items[i]);
        if (known) {
            im_flow_reach(flow, data->dims[axis], place < 0 ? -place : place + 1, place + 1);
        }
    }
    flow->cut = (im_cut){known ? (int64_t)axis - (int64_t)data->rank : 0, -1};
}

void im_flow_mark(im_flow *flow, im_size size, im_axis_kind kind)
{
    im_study_mark(flow->study, size.a, kind, flow->node->op);
}
