#include "inputs/onnx/arithmetic.h"

static im_size equality(im_size x, im_size y)
{
    if (im_size_is_number(x) && im_size_is_number(y)) {
        return im_size_of(x.offset == y.offset);
    }
    /* Exporters ask whether a size is -1, which none is. */
    return im_size_is(y, -1) || im_size_is(x, -1) ? im_size_of(0) : (im_size){0};
}

static im_size compute(const char *op, const im_size x[3])
{
    switch (op[0]) {
    case 'A': return im_size_plus(x[0], x[1]);
    case 'S': return im_size_minus(x[0], x[1]);
    case 'M': return im_size_times(x[0], x[1]);
    case 'D': return im_size_over(x[0], x[1]);
    case 'E': return equality(x[0], x[1]);
    default: return im_size_is_number(x[0]) ? x[x[0].offset ? 1 : 2] : im_size_vague(x[2]);
    }
}

static void compute_items(im_flow *flow)
{
    size_t operands = im_onnx_op_in(flow->node, "Where") ? 3 : 2;
    size_t count = 1;
    for (size_t k = 0; k < operands; k++) {
        const im_fact *fact = im_flow_input(flow, k);
        if (!fact->item_count || fact->rank > 1
            || (fact->item_count > 1 && count > 1 && fact->item_count != count)) {
            return;
        }
        count = IM_MAX(count, fact->item_count);
    }
    for (size_t i = 0; i < count; i++) {
        im_size x[3] = {0};
        for (size_t k = 0; k < operands; k++) {
            const im_fact *fact = im_flow_input(flow, k);
            x[k] = fact->items[i % fact->item_count];
        }
        im_flow_add_item(flow, compute(flow->node->op, x));
    }
}

/* An operand that was lost track of is taken to be no larger than a known one of rank 3 or more. */
static void broadcast(im_flow *flow)
{
    bool lost = false;
    for (size_t i = 0; i < flow->node->input_count; i++) {
        const im_fact *fact = im_flow_input(flow, i);
        lost = lost || !fact->dims;
        if (fact->dims) {
            im_flow_broadcast(flow, fact->dims, fact->rank);
        }
    }
    flow->has_rank = flow->has_rank && (!lost || flow->rank >= 3);
    for (size_t i = 0; lost && i < flow->rank; i++) {
        flow->dims[i] = im_size_is(flow->dims[i], 1) ? (im_size){0} : flow->dims[i];
    }
}

static void arithmetic(im_flow *flow)
{
    const im_fact *left = im_flow_input(flow, 0);
    const im_fact *right = im_flow_input(flow, 1);
    broadcast(flow);
    compute_items(flow);
    if (left->counts && right->item_count == 1 && im_onnx_op_in(flow->node, "Add Sub")) {
        flow->counts = true;
        flow->top = compute(flow->node->op, (im_size[3]){left->top, right->items[0]});
    }
}

static im_size scalar(const im_flow *flow, size_t position)
{
    const im_fact *fact = im_flow_input(flow, position);
    return fact->item_count == 1 ? fact->items[0] : (im_size){0};
}

static void range(im_flow *flow)
{
    bool plain = im_size_is(scalar(flow, 2), 1);
    im_size length = im_size_minus(scalar(flow, 1), scalar(flow, 0));
    flow->counts = true;
    flow->top = plain ? scalar(flow, 1) : (im_size){0};
    im_flow_add_dim(flow, plain ? length : im_size_vague(length));
}

const im_flow_rule im_flow_arithmetic[] = {
    {"Add Sub Mul Div Equal Where", arithmetic},
    {"Pow Mod And Or Xor Less Greater LessOrEqual GreaterOrEqual Max Min Sum Mean PRelu BitShift "
     "BitwiseAnd BitwiseOr BitwiseXor",
     broadcast},
    {"Range", range},
    {0},
};
