#include "inputs/onnx/layers.h"

#include "base/str.h"
#include "inputs/onnx/reshape.h"

static void same_shape(im_flow *flow)
{
    im_flow_copy_dims(flow, 0);
}

/* The sum of a skip connection is its last output, and the statistics between are seldom used. */
static void same_shapes(im_flow *flow)
{
    flow->for_all = im_flow_copy_dims(flow, 0);
}

static im_size attribute_size(const im_flow *flow, const char *name, size_t index, int64_t fallback)
{
    return im_size_of((double)im_onnx_integer(flow->node, name, index, fallback));
}

/* The quantised operators put a scale and a zero point after each operand. */
static size_t second_operand(const im_flow *flow)
{
    return im_str_starts(flow->node->op, "Q") ? 3 : 1;
}

static void multiply(im_flow *flow)
{
    const im_fact *left = im_flow_input(flow, 0);
    const im_fact *right = im_flow_input(flow, second_operand(flow));
    if (left->rank < 2 || right->rank < 2 || im_onnx_integer(flow->node, "transA", 0, 0)) {
        return;
    }
    size_t turned = im_onnx_integer(flow->node, "transB", 0, 0) != 0;
    im_size width = right->dims[right->rank - 2 + turned];
    const im_onnx_node *before = im_onnx_input(flow->node, 0)->producer;
    im_flow_equate(flow, left->dims[left->rank - 1], width);
    if (left->rank == 2 && !left->dims[1].divisor && before
        && im_onnx_op_in(before, "Flatten Reshape")) {
        im_reshape_fit(flow, im_fact_of(flow->study, im_onnx_input(before, 0)),
                       (im_size[]){left->dims[0], width}, 2);
    }
    im_flow_broadcast(flow, left->dims, left->rank - 2);
    im_flow_broadcast(flow, right->dims, right->rank - 2);
    im_flow_add_dim(flow, left->dims[left->rank - 2]);
    im_flow_add_dim(flow, right->dims[right->rank - 1 - turned]);
}

static void multiply_packed(im_flow *flow)
{
    if (im_flow_copy_dims(flow, 0) && flow->rank) {
        im_flow_equate(flow, flow->dims[flow->rank - 1], attribute_size(flow, "K", 0, 0));
        flow->dims[flow->rank - 1] = attribute_size(flow, "N", 0, 0);
    }
}

/* Two free sides are a picture's. One free side beside a fixed one is time, unless it has colour.
 */
static im_axis_kind spatial_kind(const im_flow *flow, im_size channels)
{
    size_t free_sides = 0;
    bool flat = true;
    for (size_t i = 2; i < flow->rank; i++) {
        free_sides += flow->dims[i].a != 0;
        flat = flat && (flow->dims[i].a || im_size_is(flow->dims[i], 1));
    }
    if (flow->rank > 4) {
        return IM_AXIS_GRID;
    }
    if (free_sides == 2 || (flow->rank == 4 && !flat && im_size_is(channels, 3))) {
        return im_size_is_number(channels) && (channels.offset == 4 || channels.offset > 12)
                 ? IM_AXIS_GRID
                 : IM_AXIS_PIXELS;
    }
    return flat && (im_size_is(channels, 1) || im_size_is(channels, 2)) ? IM_AXIS_SAMPLES
                                                                        : IM_AXIS_FRAMES;
}

static im_size window_count(im_size size, im_size window, im_size step)
{
    return im_size_over(im_size_plus(im_size_minus(size, window), step), step);
}

static void note_windows(im_flow *flow, im_size windows)
{
    im_axis *axis = &flow->study->axes[windows.a];
    if (flow->sure && windows.a && windows.divisor > 1 && !axis->windows.divisor) {
        axis->windows = windows;
    }
    if (flow->sure) {
        axis->covered = IM_MAX(axis->covered, im_size_least(windows, 1));
    }
}

static im_size slide(im_flow *flow, size_t side, im_size kernel)
{
    const im_onnx_node *node = flow->node;
    im_size size = flow->dims[2 + side];
    im_size stride = attribute_size(flow, "strides", side, 1);
    im_size one = im_size_of(1);
    if (im_onnx_text_is(node, "auto_pad", "SAME_UPPER")
        || im_onnx_text_is(node, "auto_pad", "SAME_LOWER")) {
        return window_count(size, one, stride);
    }
    int64_t pads = im_onnx_integer(node, "pads", side, 0)
                 + im_onnx_integer(node, "pads", side + flow->rank - 2, 0);
    im_size reach =
        im_size_times(im_size_minus(kernel, one), attribute_size(flow, "dilations", side, 1));
    size = window_count(im_size_plus(size, im_size_of((double)pads)), im_size_plus(reach, one),
                        stride);
    note_windows(flow, size);
    return im_onnx_integer(node, "ceil_mode", 0, 0) || im_onnx_op_in(node, "ConvTranspose")
             ? im_size_vague(size)
             : size;
}

static void slide_all(im_flow *flow, im_size channels, size_t weights)
{
    im_axis_kind kind = spatial_kind(flow, channels);
    for (size_t i = 2; i < flow->rank; i++) {
        int64_t declared = im_onnx_integer(flow->node, "kernel_shape", i - 2, 0);
        im_size kernel =
            declared ? im_size_of((double)declared) : im_flow_dim(flow, weights, (int64_t)i);
        im_flow_mark(flow, flow->dims[i], kind);
        flow->dims[i] = slide(flow, i - 2, kernel);
    }
}

static void convolve(im_flow *flow)
{
    size_t weights = second_operand(flow);
    if (!im_flow_copy_dims(flow, 0) || flow->rank < 3) {
        return;
    }
    bool transposed = im_onnx_op_in(flow->node, "ConvTranspose");
    im_size grouped =
        im_size_times(im_flow_dim(flow, weights, 1), attribute_size(flow, "group", 0, 1));
    im_size channels = transposed ? im_flow_dim(flow, weights, 0) : grouped;
    im_flow_equate(flow, flow->dims[1], channels);
    if (im_size_axis(flow->dims[1])) {
        im_flow_mark(flow, flow->dims[1], IM_AXIS_CHANNELS);
    }
    slide_all(flow, channels, weights);
    flow->dims[1] = transposed ? grouped : im_flow_dim(flow, weights, 0);
}

static void pool(im_flow *flow)
{
    if (im_flow_copy_dims(flow, 0) && flow->rank >= 3) {
        slide_all(flow, flow->dims[1], SIZE_MAX);
    }
}

static void pool_globally(im_flow *flow)
{
    im_flow_copy_dims(flow, 0);
    for (size_t i = 2; i < flow->rank; i++) {
        flow->dims[i] = im_size_of(1);
    }
}

static void recur(im_flow *flow)
{
    int64_t batch_first = im_onnx_integer(flow->node, "layout", 0, 0) != 0;
    im_size steps = im_flow_dim(flow, 0, batch_first);
    im_size batch = im_flow_dim(flow, 0, !batch_first);
    im_flow_mark(flow, steps, IM_AXIS_FRAMES);
    if (im_size_axis(batch)) {
        im_flow_mark(flow, batch, IM_AXIS_BATCH);
    }
    im_flow_equate(flow, im_flow_dim(flow, 0, 2),
                   im_flow_dim(flow, 1, im_str_starts(flow->node->op, "Dynamic") ? 1 : 2));
    for (size_t state = 5; state <= 6; state++) {
        im_flow_mark(flow, im_flow_dim(flow, state, !batch_first), IM_AXIS_BATCH);
        im_flow_equate(flow, im_flow_dim(flow, state, !batch_first), batch);
        im_flow_mark(flow, im_flow_dim(flow, state, batch_first), IM_AXIS_OTHER);
        im_flow_equate(flow, im_flow_dim(flow, state, batch_first), im_flow_dim(flow, 1, 0));
    }
    im_flow_add_dim(flow, batch_first ? batch : steps);
    im_flow_add_dim(flow, batch_first ? steps : im_flow_dim(flow, 1, 0));
    im_flow_add_dim(flow, batch_first ? im_flow_dim(flow, 1, 0) : batch);
    im_flow_add_dim(flow, (im_size){0});
}

static void spectrogram(im_flow *flow)
{
    const im_fact *step = im_flow_input(flow, 1);
    im_size signal = im_flow_dim(flow, 0, 1);
    im_size frames = window_count(signal, im_flow_dim(flow, 2, 0),
                                  step->item_count ? step->items[0] : (im_size){0});
    im_flow_mark(flow, signal, IM_AXIS_SAMPLES);
    note_windows(flow, frames);
    im_flow_add_dim(flow, im_flow_dim(flow, 0, 0));
    im_flow_add_dim(flow, frames);
    im_flow_add_dim(flow, (im_size){0});
    im_flow_add_dim(flow, im_size_of(2));
}

static void embed(im_flow *flow)
{
    if (im_flow_copy_dims(flow, 0) && flow->rank == 2) {
        im_flow_limit(flow, flow->dims[1], im_flow_dim(flow, 3, 0));
        im_flow_add_dim(flow, im_flow_dim(flow, 2, 1));
    }
}

static void look_up_packed(im_flow *flow)
{
    if (im_flow_copy_dims(flow, 1)) {
        im_flow_add_dim(flow, (im_size){0});
    }
}

/* Where a fused attention takes its cached keys; the values come next, or are stacked with them. */
static size_t cache_position(const im_onnx_node *node)
{
    return im_onnx_op_in(node, "GroupQueryAttention SparseAttention") ? 3
         : im_onnx_op_in(node, "MultiHeadAttention")                  ? 6
         : im_onnx_op_in(node, "QAttention")                          ? 8
                                                                      : 4;
}

static void attend(im_flow *flow)
{
    const im_onnx_node *node = flow->node;
    size_t keys = cache_position(node);
    int64_t heads = im_onnx_integer(node, "num_heads", 0, 0);
    for (size_t i = keys;
         i < keys + 2 && im_flow_input(flow, i)->rank == im_flow_input(flow, keys)->rank; i++) {
        im_flow_mark(flow, im_flow_dim(flow, i, -2), IM_AXIS_PAST);
        if (keys == 3) {
            heads += im_onnx_input(node, 1) || i > keys
                       ? 0
                       : 2 * im_onnx_integer(node, "kv_num_heads", 0, 0);
            im_flow_equate(flow, im_flow_dim(flow, i, -1),
                           im_size_over(im_flow_dim(flow, 0, -1), im_size_of((double)heads)));
        }
    }
    if (im_flow_copy_dims(flow, 0) && flow->rank >= 3) {
        im_flow_mark(flow, flow->dims[flow->rank - 2], IM_AXIS_TOKENS);
        flow->dims[flow->rank - 1] = (im_size){0};
    }
}

const im_flow_rule im_flow_layers[] = {
    {"Abs Acos Acosh Asin Asinh Atan Atanh BatchNormalization BiasGelu BitwiseNot Ceil Celu Clip "
     "Cos "
     "Cosh CumSum DequantizeLinear Dropout DynamicQuantizeLinear Elu Erf Exp FastGelu Gelu "
     "GroupNorm GroupNormalization HardSigmoid HardSwish Hardmax InstanceNormalization IsInf IsNaN "
     "LRN LayerNormalization LeakyRelu Log LogSoftmax LpNormalization MeanVarianceNormalization "
     "Mish Neg Not QLinearAdd QLinearLeakyRelu QLinearMul QLinearSigmoid QLinearSoftmax "
     "QuantizeLinear QuickGelu "
     "RMSNormalization RandomNormalLike RandomUniformLike Reciprocal Relu RotaryEmbedding Round "
     "ScatterElements ScatterND Selu Sigmoid Sign SimplifiedLayerNormalization Sin Sinh Softmax "
     "Softplus Softsign Sqrt Swish Tan Tanh ThresholdedRelu Trilu",
     same_shape},
    {"SkipLayerNormalization SkipSimplifiedLayerNormalization", same_shapes},
    {"MatMul Gemm FusedMatMul FusedGemm MatMulInteger MatMulIntegerToFloat DynamicQuantizeMatMul "
     "QLinearMatMul QGemm",
     multiply},
    {"MatMulNBits MatMulBnb4", multiply_packed},
    {"Conv ConvInteger ConvTranspose FusedConv QLinearConv", convolve},
    {"MaxPool AveragePool LpPool QLinearAveragePool", pool},
    {"GlobalAveragePool GlobalMaxPool GlobalLpPool QLinearGlobalAveragePool", pool_globally},
    {"LSTM GRU RNN DynamicQuantizeLSTM", recur},
    {"STFT", spectrogram},
    {"EmbedLayerNormalization QEmbedLayerNormalization", embed},
    {"GatherBlockQuantized", look_up_packed},
    {"Attention QAttention MultiHeadAttention GroupQueryAttention SparseAttention", attend},
    {0},
};
