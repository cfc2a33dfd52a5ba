#include "inputs/onnx/plumbing.h"

#include "inputs/onnx/reshape.h"

static void keep(im_flow *flow)
{
    im_flow_copy_dims(flow, 0);
    im_flow_copy_items(flow, 0);
}

static void shape(im_flow *flow)
{
    const im_fact *data = im_flow_input(flow, 0);
    int64_t rank = (int64_t)data->rank;
    int64_t start = im_onnx_integer(flow->node, "start", 0, 0);
    int64_t end = im_onnx_integer(flow->node, "end", 0, rank);
    start = start < 0 ? IM_MAX(start + rank, 0) : start;
    end = end < 0 ? end + rank : IM_MIN(end, rank);
    flow->has_items = data->dims != NULL;
    for (int64_t i = start; data->dims && i < end; i++) {
        im_flow_add_item(flow, data->dims[i]);
    }
    im_flow_add_dim(flow, data->dims ? im_size_of((double)flow->item_count) : (im_size){0});
}

/* A cache is an input that something computed is appended to, and that is then handed back. */
static void notice_cache(im_flow *flow, size_t axis)
{
    im_study *study = flow->study;
    im_axis_id past = im_size_axis(im_flow_dim(flow, 0, (int64_t)axis));
    im_size step = im_flow_dim(flow, 1, (int64_t)axis);
    const im_onnx_value *added = im_onnx_input(flow->node, 1);
    if (!past || flow->node->input_count != 2 || flow->rank < 3 || !added || !added->producer
        || !im_dtype_is_float(study->ports[IM_AXIS_INPUT(past)].dtype) || IM_AXIS_INPUT(past) == 0
        || (step.a && IM_AXIS_INPUT(step.a) == IM_AXIS_INPUT(past))
        || !im_returned_as(im_onnx_output(flow->node, 0))) {
        return;
    }
    im_flow_mark(flow, im_size_of_axis(past), IM_AXIS_PAST);
}

static void concat(im_flow *flow)
{
    size_t count = flow->node->input_count;
    size_t first = 0;
    size_t axis = 0;
    while (first < count && !im_flow_copy_dims(flow, first)) {
        first++;
    }
    if (!im_flow_axis(im_onnx_integer(flow->node, "axis", 0, 0), flow->rank, &axis)) {
        return;
    }
    bool listed = axis == 0;
    flow->dims[axis] = im_size_of(0);
    for (size_t k = 0; k < count; k++) {
        listed = listed
              && (im_flow_input(flow, k)->items
                  || (flow->rank == 1 && im_size_is(im_flow_dim(flow, k, 0), 1)));
        for (size_t i = 0; i < flow->rank; i++) {
            im_size size = im_flow_dim(flow, k, (int64_t)i);
            if (i != axis) {
                im_flow_equate(flow, flow->dims[i], size);
            }
            flow->dims[i] = i == axis             ? im_size_plus(flow->dims[i], size)
                          : flow->dims[i].divisor ? flow->dims[i]
                                                  : size;
        }
    }
    for (size_t k = 0; listed && k < count; k++) {
        im_flow_copy_items(flow, k);
        if (!im_flow_input(flow, k)->items) {
            im_flow_add_item(flow, (im_size){0});
        }
    }
    notice_cache(flow, axis);
}

static bool is_listed(const int64_t *axes, size_t count, size_t rank, size_t position)
{
    for (size_t i = 0, axis = 0; i < count; i++) {
        if (im_flow_axis(axes[i], rank, &axis) && axis == position) {
            return true;
        }
    }
    return false;
}

static void unsqueeze(im_flow *flow)
{
    const im_fact *data = im_flow_input(flow, 0);
    int64_t axes[IM_MAX_ITEMS];
    size_t count = 0;
    im_flow_copy_items(flow, 0);
    if (!im_flow_numbers(flow, "axes", 1, axes, &count) || !data->dims) {
        return;
    }
    for (size_t i = 0, taken = 0; i < data->rank + count; i++) {
        bool added = is_listed(axes, count, data->rank + count, i) || taken == data->rank;
        im_flow_add_dim(flow, added ? im_size_of(1) : data->dims[taken++]);
    }
}

/* Squeeze and the reductions, which both drop the axes that they list. */
static void reduce(im_flow *flow)
{
    const im_fact *data = im_flow_input(flow, 0);
    bool squeezes = im_onnx_op_in(flow->node, "Squeeze");
    bool keeps = im_onnx_integer(flow->node, "keepdims", 0, !squeezes);
    int64_t axes[IM_MAX_ITEMS];
    size_t count = 0;
    if (squeezes) {
        im_flow_copy_items(flow, 0);
    }
    flow->has_rank = im_flow_numbers(flow, "axes", 1, axes, &count) && data->dims;
    for (size_t i = 0; flow->has_rank && i < data->rank; i++) {
        bool dropped = count ? is_listed(axes, count, data->rank, i)
                             : !squeezes || im_size_is(data->dims[i], 1);
        if (!dropped || keeps) {
            im_flow_add_dim(flow, dropped ? im_size_of(1) : data->dims[i]);
        }
        flow->has_rank = count || !squeezes || im_size_is_number(data->dims[i]);
    }
}

/* What is left of the input's elements after the output's other dimensions have taken theirs. */
static im_size remainder_of(const im_fact *data, const im_size *dims, size_t rank, size_t open)
{
    bool cancelled[IM_MAX_RANK] = {0};
    im_size divisor = im_size_of(1);
    im_size rest = data->dims ? im_size_of(1) : (im_size){0};
    for (size_t i = 0; i < rank; i++) {
        size_t k = 0;
        while (data->dims && k < data->rank
               && (cancelled[k] || !im_size_same(dims[i], data->dims[k]))) {
            k++;
        }
        if (i != open && k < data->rank) {
            cancelled[k] = true;
        } else if (i != open) {
            divisor = im_size_times(divisor, dims[i]);
        }
    }
    for (size_t k = 0; data->dims && k < data->rank; k++) {
        rest = cancelled[k] ? rest : im_size_times(rest, data->dims[k]);
    }
    rest = im_size_over(rest, divisor);
    return rest.divisor ? rest : (im_size){0};
}

/* The dimensions that a list of sizes spells, as far as it is known. */
static void spell_dims(im_flow *flow, size_t position, im_size dims[IM_MAX_RANK], size_t *rank)
{
    const im_fact *list = im_flow_input(flow, position);
    im_size length =
        list->items ? im_size_of((double)list->item_count) : im_flow_dim(flow, position, 0);
    flow->has_rank =
        im_size_is_number(length) && length.offset >= 0 && length.offset <= IM_MAX_RANK;
    *rank = flow->has_rank ? (size_t)length.offset : 0;
    for (size_t i = 0; i < *rank; i++) {
        dims[i] = list->items ? list->items[i] : (im_size){0};
    }
}

static void reshape(im_flow *flow)
{
    im_flow_copy_items(flow, 0);
    spell_dims(flow, 1, flow->dims, &flow->rank);
    for (size_t i = 0; i < flow->rank && !im_onnx_integer(flow->node, "allowzero", 0, 0); i++) {
        flow->dims[i] =
            im_size_is(flow->dims[i], 0) ? im_flow_dim(flow, 0, (int64_t)i) : flow->dims[i];
    }
    if (flow->has_rank) {
        im_reshape_fit(flow, im_flow_input(flow, 0), flow->dims, flow->rank);
    }
    for (size_t i = 0; i < flow->rank; i++) {
        if (im_size_is(flow->dims[i], -1)) {
            flow->dims[i] = remainder_of(im_flow_input(flow, 0), flow->dims, flow->rank, i);
        }
    }
}

static void flatten(im_flow *flow)
{
    const im_fact *data = im_flow_input(flow, 0);
    int64_t axis = im_onnx_integer(flow->node, "axis", 0, 1);
    im_size sides[] = {im_size_of(1), im_size_of(1)};
    for (size_t i = 0; i < data->rank; i++) {
        bool right = (int64_t)i >= (axis < 0 ? axis + (int64_t)data->rank : axis);
        sides[right] = im_size_times(sides[right], data->dims[i]);
    }
    for (size_t i = 0; i < 2; i++) {
        im_flow_add_dim(flow, data->dims && sides[i].divisor ? sides[i] : (im_size){0});
    }
}

static void transpose(im_flow *flow)
{
    const im_fact *data = im_flow_input(flow, 0);
    flow->has_rank = data->dims != NULL;
    for (size_t i = 0; i < data->rank; i++) {
        im_flow_add_dim(flow, im_flow_dim(flow, 0,
                                          im_onnx_integer(flow->node, "perm", i,
                                                          (int64_t)(data->rank - 1 - i))));
    }
    size_t rows = data->dims && data->rank == 2 && im_onnx_integer(flow->node, "perm", 0, 1)
                    ? (size_t)data->dims[0].offset
                    : 0;
    for (size_t i = 0; rows && data->item_count % rows == 0 && i < data->item_count; i++) {
        im_flow_add_item(flow, data->items[i % rows * (data->item_count / rows) + i / rows]);
    }
}

/* An input that is only stretched to a size that comes from elsewhere, as a first state is, fits
 * with a size of 1. The first input is the model's data, and keeps its sizes. */
static im_size stretched(im_flow *flow, im_size size, im_size target)
{
    const im_onnx_value *data = im_onnx_input(flow->node, 0);
    bool derived = target.a ? !target.b && !im_size_axis(target) : target.offset > 1;
    if (!derived || !size.a || data->input_number < 2 || data->uses->next
        || !im_dtype_is_float(flow->study->ports[data->input_number - 1].dtype)) {
        return size;
    }
    flow->study->axes[size.a].broadcast = true;
    flow->study->axes[size.a].preferred =
        (im_size_demand){1, "any size is stretched to fit", flow->node->op};
    return im_size_of(1);
}

static void expand(im_flow *flow)
{
    const im_fact *data = im_flow_input(flow, 0);
    spell_dims(flow, 1, flow->dims, &flow->rank);
    flow->has_rank = flow->has_rank && data->dims;
    if (flow->has_rank) {
        im_size dims[IM_MAX_RANK];
        for (size_t i = 0; i < data->rank; i++) {
            size_t at = flow->rank - data->rank + i;
            dims[i] =
                stretched(flow, data->dims[i], at < flow->rank ? flow->dims[at] : (im_size){0});
        }
        im_flow_broadcast(flow, dims, data->rank);
    }
    flow->counts = data->counts;
    flow->top = data->top;
}

static void constant_of_shape(im_flow *flow)
{
    spell_dims(flow, 0, flow->dims, &flow->rank);
    flow->has_items = flow->rank == 1 && im_size_is_number(flow->dims[0]);
    for (int64_t i = 0; flow->has_items && i < flow->dims[0].offset; i++) {
        im_flow_add_item(flow, im_size_of((double)im_onnx_integer(flow->node, "value", 0, 0)));
    }
}

static void pad(im_flow *flow)
{
    const im_fact *data = im_flow_input(flow, 0);
    im_flow_blur(flow);
    for (size_t i = 0; i < data->rank && !im_onnx_input(flow->node, 3); i++) {
        im_size before = im_flow_item(flow, "pads", 1, i);
        flow->dims[i] = im_size_plus(
            data->dims[i], im_size_plus(before, im_flow_item(flow, "pads", 1, i + data->rank)));
    }
}

static void like_indices(im_flow *flow)
{
    im_flow_copy_dims(flow, 1);
}

const im_flow_rule im_flow_plumbing[] = {
    {"Identity Cast CastLike Floor OptionalGetElement", keep},
    {"Shape", shape},
    {"GatherElements", like_indices},
    {"Concat", concat},
    {"Unsqueeze", unsqueeze},
    {"Squeeze ReduceSum ReduceMean ReduceMax ReduceMin ReduceProd ReduceL1 ReduceL2 "
     "ReduceSumSquare "
     "ReduceLogSum ReduceLogSumExp",
     reduce},
    {"Reshape", reshape},
    {"Flatten", flatten},
    {"Transpose", transpose},
    {"Expand", expand},
    {"ConstantOfShape", constant_of_shape},
    {"Pad", pad},
    {"Tile Resize Upsample SpaceToDepth DepthToSpace TopK", im_flow_blur},
    {0},
};
