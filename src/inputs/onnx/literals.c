#include "inputs/onnx/literals.h"

#include "base/str.h"

#include <math.h>

enum {
    MAX_DEPTH = 4
};

static double operand(const im_onnx_node *node, size_t position, int depth);

/* NaN if there is none. */
static double literal(const im_onnx_value *value, int depth)
{
    const im_onnx_node *node = value && depth < MAX_DEPTH ? value->producer : NULL;
    if (value && value->constant) {
        return value->constant->numbers && value->constant->count == 1 ? value->constant->numbers[0]
                                                                       : NAN;
    }
    if (node && im_onnx_op_in(node, "ConstantOfShape")) {
        return node->attribute_count && node->attributes->count ? node->attributes->numbers[0] : 0;
    }
    return node && im_onnx_op_in(node, "Cast CastLike Identity Expand Unsqueeze DequantizeLinear")
             ? operand(node, 0, depth + 1)
             : NAN;
}

/* A quantised operand is followed by its scale and zero point. It is taken to have been a whole
 * number if it is within half a step of one. */
static double operand(const im_onnx_node *node, size_t position, int depth)
{
    const im_onnx_value *value = im_onnx_input(node, position);
    if (!im_str_starts(node->op, "QLinear") && !im_onnx_op_in(node, "DequantizeLinear")) {
        return literal(value, depth);
    }
    if (value && value->producer && im_onnx_op_in(value->producer, "QuantizeLinear")) {
        return literal(im_onnx_input(value->producer, 0), depth);
    }
    const im_onnx_value *zero = im_onnx_input(node, position + 2);
    double scale = literal(im_onnx_input(node, position + 1), depth);
    double number = (literal(value, depth) - (zero ? literal(zero, depth) : 0)) * scale;
    return fabs(number - round(number)) <= scale / 2 ? round(number) : number;
}

bool im_literal_operand(const im_onnx_node *node, size_t position, double *number)
{
    *number = operand(node, position, 0);
    return !isnan(*number);
}

static bool is_weight(const im_onnx_value *value, int depth)
{
    const im_onnx_node *node = value && depth < MAX_DEPTH ? value->producer : NULL;
    if (!node || value->constant) {
        return value && value->constant;
    }
    if (im_onnx_op_in(node, "DynamicQuantizeLinear")) {
        return value != im_onnx_output(node, 0);
    }
    return im_onnx_op_in(node, "Cast Identity Reshape QuantizeLinear DequantizeLinear Mul")
        && is_weight(im_onnx_input(node, 0), depth + 1)
        && (node->op[0] != 'M' || is_weight(im_onnx_input(node, 1), depth + 1));
}

bool im_literal_is_weight(const im_onnx_value *value)
{
    return is_weight(value, 0);
}
