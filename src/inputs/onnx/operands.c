#include "inputs/onnx/operands.h"

#include <math.h>

typedef struct {
    const im_onnx_node *node;
    size_t position;
    size_t count; /* of the numbers wanted */
    im_shape data;
    im_shape result; /* rank 0 unless every dimension is declared */
    double extent;   /* for a size that nothing decides */
    double *numbers;
} operand;

static double dim_or(const im_shape *shape, int64_t axis, double fallback)
{
    int64_t at = axis < 0 ? axis + (int64_t)shape->rank : axis;
    for (size_t i = 0; i < shape->rank; i++) {
        if ((int64_t)i == at && shape->dims[i] >= 0) {
            return (double)shape->dims[i];
        }
    }
    return fallback;
}

/* The size wanted on an axis: the result's, else the data's. */
static double wanted(const operand *o, int64_t axis)
{
    return dim_or(&o->result, axis, dim_or(&o->data, axis, o->extent));
}

static int64_t axis_of(const operand *o, size_t index)
{
    return im_onnx_integer(o->node, "axes", index, (int64_t)index);
}

static void target_shape(operand *o)
{
    bool listed = im_onnx_attribute_named(o->node, "axes") != NULL;
    for (size_t i = 0; i < o->count; i++) {
        o->numbers[i] = wanted(o, listed ? axis_of(o, i) : (int64_t)i - (int64_t)o->count);
    }
}

static void new_shape(operand *o)
{
    double elements[] = {1, 1};
    for (size_t i = 0; i < IM_MAX_RANK; i++) {
        elements[0] *= dim_or(&o->data, (int64_t)i, 1);
        elements[1] *= dim_or(&o->result, (int64_t)i, 1);
    }
    bool declared = o->result.rank == o->count && elements[0] == elements[1];
    for (size_t i = 0; i < o->count; i++) {
        o->numbers[i] = declared         ? wanted(o, (int64_t)i)
                      : i + 1 < o->count ? dim_or(&o->data, (int64_t)i, 1)
                                         : -1;
    }
}

/* The axes on which the longer shape has a size that the shorter lacks. */
static void differing_axes(operand *o)
{
    bool adds = im_onnx_op_in(o->node, "Unsqueeze");
    bool squeezes = adds || im_onnx_op_in(o->node, "Squeeze");
    const im_shape *longer = adds ? &o->result : &o->data;
    const im_shape *shorter = adds ? &o->data : &o->result;
    size_t found = 0;
    for (size_t i = 0, matched = 0; i < longer->rank && found < o->count; i++) {
        bool same = matched < shorter->rank && longer->dims[i] == shorter->dims[matched];
        if (!same && (!squeezes || longer->dims[i] == 1)) {
            o->numbers[found++] = (double)i;
        }
        matched += same || longer->rank == shorter->rank;
    }
    for (size_t i = 0; found < o->count && i < o->count; i++) {
        o->numbers[i] = (double)i;
    }
}

static void last_axis(operand *o)
{
    o->numbers[0] = -1;
}

/* A Slice's axes are the first ones unless the model fixes others; a Pad's are the last. */
static int64_t addressed_axis(const operand *o, size_t index, size_t count)
{
    const im_onnx_value *axes = im_onnx_input(o->node, 3);
    if (axes && axes->constant && axes->constant->numbers && index < axes->constant->count) {
        return im_size_of(axes->constant->numbers[index]).offset;
    }
    return (int64_t)index
         + (im_onnx_op_in(o->node, "Pad") ? (int64_t)o->data.rank - (int64_t)count : 0);
}

static void slice(operand *o)
{
    for (size_t i = 0; i < o->count; i++) {
        o->numbers[i] = o->position == 3 ? (double)i : wanted(o, addressed_axis(o, i, o->count));
    }
}

static void pad(operand *o)
{
    size_t count = o->position == 3 ? o->count : o->count / 2;
    for (size_t i = 0; i < count; i++) {
        int64_t axis = addressed_axis(o, i, count);
        double growth = wanted(o, axis) - dim_or(&o->data, axis, wanted(o, axis));
        o->numbers[i] = o->position == 3 ? (double)axis : trunc(growth / 2) + 0.0;
        o->numbers[count + i] = growth - o->numbers[i];
    }
}

static void factors(operand *o)
{
    bool region = o->position == 1 && o->node->input_count > 2;
    for (size_t i = 0; i < o->count; i++) {
        double size = dim_or(&o->data, axis_of(o, i), 0);
        double factor =
            size > 0 && wanted(o, axis_of(o, i)) > 0 ? wanted(o, axis_of(o, i)) / size : 1;
        /* Rounded up a little, since the runtime rounds the product down. */
        o->numbers[i] = region ? i >= o->count / 2 : ceil(factor * 1024) / 1024;
    }
}

static void parts(operand *o)
{
    int64_t axis = im_onnx_integer(o->node, "axis", 0, 0);
    double left = dim_or(&o->data, axis, (double)o->count);
    for (size_t i = 0; i < o->count; i++) {
        const im_onnx_value *part = o->node->output_count == o->count ? o->node->outputs[i] : NULL;
        im_port port = {0};
        double share = i + 1 == o->count ? left : floor(left / (double)(o->count - i));
        bool declared = part && i + 1 < o->count && im_onnx_declared(part, false, &port);
        o->numbers[i] = declared ? fmin(dim_or(&port.shape, axis, share), left) : share;
        left -= o->numbers[i];
    }
}

static void top_count(operand *o)
{
    int64_t axis = im_onnx_integer(o->node, "axis", 0, -1);
    o->numbers[0] = dim_or(&o->result, axis, fmin(dim_or(&o->data, axis, 1), 10));
}

static void one_hot(operand *o)
{
    o->numbers[0] = o->position == 2
                      ? 0
                      : dim_or(&o->result, im_onnx_integer(o->node, "axis", 0, -1), o->extent);
    o->numbers[1] = 1;
}

static void leading_count(operand *o)
{
    o->numbers[0] = dim_or(&o->result, 0, o->extent);
}

static void transform_length(operand *o)
{
    o->numbers[0] = dim_or(&o->data, im_onnx_integer(o->node, "axis", 0, 1), o->extent);
}

static void framing(operand *o)
{
    double signal = dim_or(&o->data, 1, 400);
    double frame = fmin(2 * (dim_or(&o->result, 2, 201) - 1), signal);
    double frames = dim_or(&o->result, 1, 1);
    o->numbers[0] = o->position == 3
                      ? frame
                      : fmax(floor(frames > 1 ? (signal - frame) / (frames - 1) : frame * 0.4), 1);
}

static void mel_sizes(operand *o)
{
    o->numbers[0] =
        o->position == 0 ? dim_or(&o->result, 1, 80) : 2 * (dim_or(&o->result, 0, 201) - 1);
}

/* The block whose places in the image number as many as the data has columns. */
static double columns_with(const operand *o, size_t side, double block)
{
    double reach = (double)im_onnx_integer(o->node, "dilations", side, 1) * (block - 1) + 1;
    int64_t pads = im_onnx_integer(o->node, "pads", side, 0)
                 + im_onnx_integer(o->node, "pads", side + o->count, 0);
    double stride = fmax((double)im_onnx_integer(o->node, "strides", side, 1), 1);
    return floor((wanted(o, (int64_t)side + 2) + (double)pads - reach) / stride) + 1;
}

static bool fit_block(operand *o, size_t side, int64_t elements, double columns)
{
    if (side == o->count) {
        return elements == 1 && columns == dim_or(&o->data, 2, 0);
    }
    for (int64_t block = 1; block <= elements; block++) {
        o->numbers[side] = (double)block;
        if (elements % block == 0
            && fit_block(o, side + 1, elements / block,
                         columns * columns_with(o, side, (double)block))) {
            return true;
        }
    }
    return false;
}

static void blocks(operand *o)
{
    double elements = dim_or(&o->data, 1, 1) / fmax(dim_or(&o->result, 1, 1), 1);
    if (o->position == 1 || o->count > 3 || !fit_block(o, 0, (int64_t)fmin(elements, 4096), 1)) {
        target_shape(o);
    }
}

/* The grid's shape is N, the sides, 2 or 3; its operand is N, channels, the sides. */
static void grid_size(operand *o)
{
    for (size_t i = 0; i < o->count; i++) {
        o->numbers[i] = i == 0 ? dim_or(&o->data, 0, 1)
                      : i == 1 ? 1
                               : dim_or(&o->result, (int64_t)i - 1, o->extent);
    }
}

static void resize(operand *o)
{
    (o->position == 3 ? target_shape : factors)(o);
}

static const struct {
    const char *ops;
    void (*choose)(operand *o);
} choosers[] = {
    {"Reshape", new_shape},
    {"Expand ConstantOfShape CenterCropPad MaxUnpool", target_shape},
    {"Resize", resize},
    {"Upsample Tile", factors},
    {"CumSum CumProd", last_axis},
    {"Slice", slice},
    {"Pad", pad},
    {"Split SplitToSequence", parts},
    {"TopK", top_count},
    {"OneHot", one_hot},
    {"Range Loop HannWindow HammingWindow BlackmanWindow", leading_count},
    {"DFT", transform_length},
    {"STFT", framing},
    {"MelWeightMatrix", mel_sizes},
    {"Col2Im", blocks},
    {"AffineGrid", grid_size},
};

static im_shape shape_of(const im_study *study, const im_shape *shapes, const im_onnx_value *value)
{
    im_shape shape = {.rank = im_fact_of(study, value)->rank};
    for (size_t i = 0; i < shape.rank; i++) {
        if (!im_size_evaluate(im_fact_dim(study, value, (int64_t)i), shapes, &shape.dims[i])) {
            shape.dims[i] = -1;
        }
    }
    return shape;
}

static im_shape declared_result(const im_onnx_node *node)
{
    const im_onnx_value *result = im_onnx_output(node, 0);
    im_port port = {0};
    bool whole = result && im_onnx_declared(result, false, &port) && port.kind == IM_VALUE_TENSOR;
    for (size_t i = 0; i < port.shape.rank; i++) {
        whole = whole && port.shape.dims[i] >= 0;
    }
    return whole ? port.shape : (im_shape){0};
}

im_fill im_operand_fill(const im_study *study, const im_shape *shapes, size_t input, double extent)
{
    const im_clue *clue = &study->clues[input];
    const im_onnx_node *node = clue->node;
    im_fill fill = {.kind = IM_FILL_LIST};
    if (!im_shape_bytes(&shapes[input], IM_UINT8, &fill.count)
        || fill.count > IM_COUNT(fill.numbers) / 2) {
        return im_fill_constant(1);
    }
    bool has_data = clue->position > 0 && !im_onnx_op_in(node, "Range");
    operand o = {node,
                 clue->position,
                 fill.count,
                 shape_of(study, shapes, has_data ? node->inputs[0] : NULL),
                 im_onnx_op_in(node, "Loop") ? (im_shape){0} : declared_result(node),
                 extent,
                 fill.numbers};
    size_t row = 0;
    while (row < IM_COUNT(choosers) && !im_onnx_op_in(node, choosers[row].ops)) {
        row++;
    }
    (row < IM_COUNT(choosers) ? choosers[row].choose : differing_axes)(&o);
    return fill;
}
