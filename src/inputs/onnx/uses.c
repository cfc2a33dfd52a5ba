#include "inputs/onnx/uses.h"

#include "base/str.h"

#include <math.h>

#define AT(position) (1U << (position))

#define REDUCTIONS                                                                                 \
    "ReduceSum ReduceMean ReduceMax ReduceMin ReduceProd ReduceL1 ReduceL2 ReduceSumSquare "       \
    "ReduceLogSum ReduceLogSumExp"

#define PRODUCTS                                                                                   \
    "MatMul Gemm FusedMatMul FusedGemm MatMulInteger MatMulIntegerToFloat DynamicQuantizeMatMul "  \
    "QLinearMatMul QGemm MatMulNBits MatMulBnb4"

typedef struct {
    const char *ops;
    unsigned positions;
    im_role role;
    const char *phrase;
    double low;  /* for indices and lengths, the operand that they refer to */
    double high; /* and its axis, unless the node's "axis" says otherwise */
} use;

static const use standard_uses[] = {
    {"Gather GatherElements Scatter ScatterElements", AT(1), IM_ROLE_INDEX, "indices", 0, 0},
    {"GatherND ScatterND", AT(1), IM_ROLE_INDEX, "indices", 0, 0},
    {"ArrayFeatureExtractor", AT(1), IM_ROLE_INDEX, "indices", 0, -1},
    {"NegativeLogLikelihoodLoss SoftmaxCrossEntropyLoss", AT(1), IM_ROLE_INDEX, "classes", 0, 1},
    {"OneHot", AT(0), IM_ROLE_INDEX, "classes", 1, 0},
    {"RoiAlign", AT(2), IM_ROLE_INDEX, "the examples' numbers", 0, 0},
    {"MaxUnpool", AT(1), IM_ROLE_INDEX, "indices", 0, -1},
    {"RotaryEmbedding", AT(3), IM_ROLE_POSITION, "positions", 1, 0},
    {"LSTM GRU RNN", AT(4), IM_ROLE_LENGTH, "lengths", 0, 0},
    {"ReverseSequence", AT(1), IM_ROLE_LENGTH, "lengths", 0, 0},
    {"Attention", AT(6), IM_ROLE_LENGTH, "lengths", 1, -2},
    {"LSTM GRU RNN", AT(5) | AT(6), IM_ROLE_STATE, "recurrent state", 0, 0},
    {"Attention", AT(3), IM_ROLE_BIAS, "an attention mask", 0, 0},
    {"Attention", AT(4) | AT(5), IM_ROLE_CACHE, "a key/value cache", 0, 0},
    {"Compress", AT(1), IM_ROLE_GATE, "a mask", 1, 0},
    {"If", AT(0), IM_ROLE_SWITCH, "the condition", 0, 0},

    {"Reshape Expand CenterCropPad Col2Im AffineGrid", AT(1), IM_ROLE_OPERAND, "a shape", 0, 0},
    {"ConstantOfShape", AT(0), IM_ROLE_OPERAND, "a shape", 0, 0},
    {"Col2Im MaxUnpool", AT(2), IM_ROLE_OPERAND, "a shape", 0, 0},
    {"Resize", AT(3), IM_ROLE_OPERAND, "a shape", 0, 0},
    {"Resize Upsample", AT(1) | AT(2), IM_ROLE_OPERAND, "a region or scales", 1, 0},
    {"Squeeze Unsqueeze CumSum CumProd " REDUCTIONS, AT(1), IM_ROLE_OPERAND, "axes", 0, 0},
    {"Slice Pad", AT(3), IM_ROLE_OPERAND, "axes", 0, 0},
    {"Slice", AT(2), IM_ROLE_OPERAND, "where a slice ends", 0, 0},
    {"Pad", AT(1), IM_ROLE_OPERAND, "padding", 1, 0},
    {"Tile", AT(1), IM_ROLE_OPERAND, "repeats", 1, 0},
    {"Split SplitToSequence", AT(1), IM_ROLE_OPERAND, "the parts' sizes", 0, 0},
    {"TopK OneHot Range DFT", AT(1), IM_ROLE_OPERAND, "a count", 0, 0},
    {"STFT", AT(1) | AT(3), IM_ROLE_OPERAND, "a count", 0, 0},
    {"HannWindow HammingWindow BlackmanWindow Loop", AT(0), IM_ROLE_OPERAND, "a count", 0, 0},
    {"MelWeightMatrix", AT(0) | AT(1), IM_ROLE_OPERAND, "a count", 0, 0},
    {"OneHot", AT(2), IM_ROLE_OPERAND, "the values for off and on", 1, 0},

    {"Slice", AT(1), IM_ROLE_CONSTANT, "where a slice starts", 0, 0},
    {"Range", AT(0), IM_ROLE_CONSTANT, "a start", 0, 0},
    {"Slice", AT(4), IM_ROLE_CONSTANT, "a step", 1, 0},
    {"Range", AT(2), IM_ROLE_CONSTANT, "a step", 1, 0},
    {"Loop", AT(1), IM_ROLE_CONSTANT, "the condition", 1, 0},
    {"DFT", AT(2), IM_ROLE_CONSTANT, "an axis", 1, 0},
    {"Trilu", AT(1), IM_ROLE_CONSTANT, "a diagonal", 0, 0},
    {"SequenceAt SequenceErase", AT(1), IM_ROLE_CONSTANT, "a place in a sequence", 0, 0},
    {"SequenceInsert TensorScatter", AT(2), IM_ROLE_CONSTANT, "a place in a sequence", 0, 0},
    {"Dropout", AT(1), IM_ROLE_CONSTANT, "a probability", 0.5, 0},
    {"Dropout", AT(2), IM_ROLE_CONSTANT, "whether to train", 0, 0},
    {"Clip", AT(1), IM_ROLE_CONSTANT, "a lower bound", 0, 0},
    {"Clip", AT(2), IM_ROLE_CONSTANT, "an upper bound", 1, 0},
    {"NonMaxSuppression", AT(2), IM_ROLE_CONSTANT, "a count", 100, 0},
    {"NonMaxSuppression", AT(3), IM_ROLE_CONSTANT, "a threshold", 0.5, 0},
    {"NonMaxSuppression", AT(4), IM_ROLE_CONSTANT, "a threshold", 0.25, 0},
    {"MelWeightMatrix", AT(2), IM_ROLE_CONSTANT, "a sample rate", 16000, 0},
    {"MelWeightMatrix", AT(3), IM_ROLE_CONSTANT, "a frequency", 0, 0},
    {"MelWeightMatrix", AT(4), IM_ROLE_CONSTANT, "a frequency", 8000, 0},

    {"Div Mod", AT(1), IM_ROLE_DOMAIN, "a divisor", 1, 4},
    {"Reciprocal", AT(0), IM_ROLE_DOMAIN, "a divisor", 1, 4},
    {"Sqrt Log Pow Acosh ReduceLogSum", AT(0), IM_ROLE_DOMAIN, "positive numbers", 1, 4},
    {"Pow", AT(1), IM_ROLE_DOMAIN, "an exponent", 1, 3},
    {"BitShift", AT(1), IM_ROLE_DOMAIN, "a shift", 0, 7},
    {"Asin Acos Atanh", AT(0), IM_ROLE_DOMAIN, "numbers below 1 in size", -0.9, 0.9},
    {"GridSample", AT(1), IM_ROLE_DOMAIN, "coordinates", -1, 1},
    {"Bernoulli", AT(0), IM_ROLE_DOMAIN, "probabilities", 0, 1},
    {"BatchNormalization", AT(4), IM_ROLE_DOMAIN, "a variance", 0.5, 1.5},
    {"Adagrad Adam Momentum", ~AT(1), IM_ROLE_DOMAIN, "positive numbers", 0.1, 1},
    {"QuantizeLinear DequantizeLinear", AT(1), IM_ROLE_DOMAIN, "a scale", 0.01, 0.1},
    {"QLinearConv QLinearMatMul", AT(1) | AT(4) | AT(6), IM_ROLE_DOMAIN, "a scale", 0.01, 0.1},
    {"QuantizeLinear DequantizeLinear", AT(2), IM_ROLE_CONSTANT, "a zero point", 0, 0},
    {"StringSplit", AT(0), IM_ROLE_TEXT, "text", 0, 0},
    {0},
};

/* ONNX Runtime's own operators, some of which share a name with ONNX's but not its operands. */
static const use contributed_uses[] = {
    {"EmbedLayerNormalization QEmbedLayerNormalization", AT(0), IM_ROLE_INDEX, "indices", 2, 0},
    {"EmbedLayerNormalization QEmbedLayerNormalization", AT(1), IM_ROLE_INDEX, "indices", 4, 0},
    {"EmbedLayerNormalization QEmbedLayerNormalization", AT(7), IM_ROLE_GATE, "a mask", 1, 0},
    {"EmbedLayerNormalization", AT(8), IM_ROLE_POSITION, "positions", 3, 0},
    {"GatherBlockQuantized", AT(1), IM_ROLE_INDEX, "indices", 0, 0},
    {"RotaryEmbedding", AT(1), IM_ROLE_POSITION, "positions", 2, 0},
    {"GroupQueryAttention", AT(9), IM_ROLE_POSITION, "positions", 7, 0},
    {"Attention", AT(3), IM_ROLE_GATE, "a mask", 1, 0},
    {"MultiHeadAttention", AT(4), IM_ROLE_GATE, "a mask", 1, 0},
    {"QAttention", AT(5), IM_ROLE_GATE, "a mask", 1, 0},
    {"Attention MultiHeadAttention", AT(5), IM_ROLE_BIAS, "an attention bias", 0, 0},
    {"Attention", AT(4), IM_ROLE_CACHE, "a key/value cache", 0, 0},
    {"QAttention", AT(8), IM_ROLE_CACHE, "a key/value cache", 0, 0},
    {"MultiHeadAttention", AT(6) | AT(7), IM_ROLE_CACHE, "a key/value cache", 0, 0},
    {"GroupQueryAttention SparseAttention", AT(3) | AT(4), IM_ROLE_CACHE, "a key/value cache", 0,
     0},
    {"DynamicQuantizeLSTM", AT(4), IM_ROLE_LENGTH, "lengths", 0, 0},
    {"DynamicQuantizeLSTM", AT(5) | AT(6), IM_ROLE_STATE, "recurrent state", 0, 0},
    {"QuantizeLinear DequantizeLinear", AT(1), IM_ROLE_DOMAIN, "a scale", 0.01, 0.1},
    {"Tokenizer", AT(0), IM_ROLE_TEXT, "text", 0, 0},
    {0},
};

static im_size first_item(const im_study *study, const im_onnx_value *value)
{
    const im_fact *fact = im_fact_of(study, value);
    return fact->item_count ? fact->items[0] : (im_size){0};
}

/* A tuple of indices is safe below the shortest of the axes that it addresses. */
static im_size shortest_axis(const im_study *study, const im_onnx_node *node)
{
    int64_t first = im_onnx_integer(node, "batch_dims", 0, 0);
    int64_t count = im_fact_dim(study, im_onnx_input(node, 1), -1).offset;
    im_size shortest = im_fact_dim(study, im_onnx_input(node, 0), first);
    for (int64_t i = 1; i < IM_MIN(count, IM_MAX_RANK); i++) {
        im_size size = im_fact_dim(study, im_onnx_input(node, 0), first + i);
        bool numbers = im_size_is_number(size) && im_size_is_number(shortest);
        shortest = !numbers ? (im_size){0} : size.offset < shortest.offset ? size : shortest;
    }
    return shortest;
}

static im_size extent_of(const im_study *study, const im_onnx_node *node, const use *row)
{
    const im_onnx_value *operand = im_onnx_input(node, (size_t)row->low);
    if (im_onnx_op_in(node, "OneHot")) {
        return first_item(study, operand);
    }
    if (im_onnx_op_in(node, "GatherND ScatterND")) {
        return shortest_axis(study, node);
    }
    static const char *const names[] = {"axis", "gather_axis", "time_axis", "layout"};
    int64_t axis = (int64_t)row->high;
    for (size_t i = 0; i < IM_COUNT(names); i++) {
        axis = im_onnx_integer(node, names[i], 0, axis);
    }
    return im_fact_dim(study, operand, axis);
}

/* ONNX-ML's encoders list the values that they know. */
static im_clue category_clue(const im_onnx_node *node)
{
    for (size_t i = 0; i < node->attribute_count; i++) {
        const im_onnx_attribute *list = &node->attributes[i];
        bool keys = im_str_starts(list->name, "keys_") || im_str_starts(list->name, "cats_")
                 || im_str_starts(list->name, "pool_")
                 || im_str_equal(list->name, "classes_strings")
                 || im_str_ends(list->name, "_vocabulary");
        if (keys && (list->count || im_onnx_string(list, 0).data)) {
            return (im_clue){IM_ROLE_CATEGORY, "categories", node, .position = i};
        }
    }
    return (im_clue){0};
}

json_t *im_use_categories(const im_onnx_attribute *list)
{
    json_t *categories = json_array();
    for (size_t i = 0; i < IM_ONNX_MAX_NUMBERS; i++) {
        im_bytes text = im_onnx_string(list, i);
        if (text.data) {
            json_array_append_new(categories,
                                  json_stringn_nocheck((const char *)text.data, text.size));
        } else if (i < list->count) {
            json_array_append_new(categories,
                                  json_real(isfinite(list->numbers[i]) ? list->numbers[i] : 0));
        }
    }
    return categories;
}

im_clue im_use_clue(const im_study *study, const im_onnx_node *node, size_t position)
{
    const use *row = im_str_equal(node->domain, "com.microsoft") ? contributed_uses : standard_uses;
    if (im_onnx_op_in(node,
                      "LabelEncoder OneHotEncoder CategoryMapper TfIdfVectorizer DictVectorizer")) {
        return category_clue(node);
    }
    while (
        row->ops
        && !(position < 32 && (row->positions & AT(position)) && im_onnx_op_in(node, row->ops))) {
        row++;
    }
    im_clue clue = {row->role, row->phrase, node, position, row->low, row->high, .scale = 1};
    if (row->role >= IM_ROLE_INDEX) {
        clue.extent = extent_of(study, node, row);
    }
    return clue;
}

bool im_use_passes(const im_onnx_node *node, size_t position)
{
    return im_onnx_op_in(node, "Concat Min Max SequenceConstruct")
        || (position % 3 == 2 && im_onnx_op_in(node, "QLinearConcat"))
        || (position > 0 && im_onnx_op_in(node, "Where"))
        || (position == 0
            && im_onnx_op_in(
                node,
                "Identity Cast CastLike Reshape Flatten Squeeze Unsqueeze Transpose "
                "Slice Split Expand Tile Gather GatherElements GatherND Pad Resize "
                "Compress ReduceMax ReduceMin Floor Ceil Round Clip Mod Trilu "
                "OptionalGetElement SequenceAt ArrayFeatureExtractor Imputer Dropout Optional "
                "ConcatFromSequence SplitToSequence ReverseSequence DepthToSpace SpaceToDepth "
                "Upsample CenterCropPad QuantizeLinear DequantizeLinear DynamicQuantizeLinear"));
}

bool im_use_multiplies(const im_onnx_node *node)
{
    return im_onnx_op_in(node, PRODUCTS " Einsum");
}

bool im_use_is_layer(const im_onnx_node *node, size_t position)
{
    return position == 0
        && im_onnx_op_in(node, PRODUCTS
                         " Conv ConvTranspose FusedConv ConvInteger QLinearConv LSTM GRU RNN "
                         "DynamicQuantizeLSTM STFT LayerNormalization BatchNormalization "
                         "InstanceNormalization");
}
