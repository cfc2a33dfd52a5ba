#include "inputs/onnx/roles.h"

#include "inputs/onnx/uses.h"

#include <math.h>

enum {
    MAX_STEPS = 4096, /* values followed from one input */
    MAX_SETTINGS = 4, /* numbers in an input that is a few settings and not data */
    POSITION_ROWS = 64,
};

/* Attention adds something at least this negative to the scores that it hides. */
static const double HIDING = -1000;

typedef struct {
    const im_onnx_value *value;
    double scale; /* the value is scale * input + offset; 0 once it is less simple */
    double offset;
    bool whole;     /* it is the input itself, with nothing picked out or added */
    bool compared;  /* it is a truth about the input */
    bool projected; /* it has been multiplied by a tensor */
} step;

typedef struct {
    const im_study *study;
    const im_port *port;
    bool real;
    bool few; /* one number for each example, or a few settings */
    step *steps;
    size_t step_count;
    size_t *visits; /* by a value's id: the last input that reached it, counted from 1 */
    size_t visit;
    im_clue best;
    bool feeds_layer;
    const im_onnx_node *summed;
    const im_onnx_node *multiplies;
} trace;

static void go_on(trace *t, const im_onnx_node *node, step next)
{
    for (size_t i = 0; i < node->output_count && t->step_count < MAX_STEPS; i++) {
        next.value = node->outputs[i];
        if (next.value && t->visits[next.value->id] != t->visit) {
            t->visits[next.value->id] = t->visit;
            *IM_PUSH(t->steps, t->step_count) = next;
        }
    }
}

static step transformed(step at, double scale, double offset)
{
    at.scale *= scale;
    at.offset = at.offset * scale + offset;
    at.whole = false;
    if (!isfinite(at.scale) || !isfinite(at.offset)) {
        at.scale = at.offset = 0;
    }
    return at;
}

/* The greatest input that an index's table allows, if the table's size is a number. */
static double reach_of(const im_clue *clue)
{
    return im_size_is_number(clue->extent) && clue->scale > 0
             ? ((double)clue->extent.offset - clue->offset) / clue->scale
             : INFINITY;
}

/* Of equal roles the nearest use stands, except that indices must suit their smallest table. */
static void offer(trace *t, im_clue clue)
{
    bool tighter = clue.role == IM_ROLE_INDEX && t->best.role == clue.role
                && reach_of(&clue) < reach_of(&t->best);
    if (clue.role > t->best.role || tighter) {
        t->best = clue;
    }
}

static void offer_value(trace *t, im_role role, const char *phrase, const im_onnx_node *node,
                        double value)
{
    offer(t, (im_clue){role, phrase, node, .low = value});
}

/* The input that makes the traced value this. */
static double input_for(step at, double value)
{
    return (value - at.offset) / at.scale + 0.0;
}

/* The one number that a value holds throughout, seen through casts and broadcasts. */
static bool literal(const im_onnx_value *value, double *number)
{
    for (int depth = 0; value && depth < 4; depth++) {
        const im_onnx_node *node = value->producer;
        if (value->constant) {
            *number = value->constant->numbers && value->constant->count == 1
                        ? value->constant->numbers[0]
                        : NAN;
            return !isnan(*number);
        }
        if (node && im_onnx_op_in(node, "ConstantOfShape")) {
            *number =
                node->attribute_count && node->attributes->count ? node->attributes->numbers[0] : 0;
            return true;
        }
        value = node && im_onnx_op_in(node, "Cast CastLike Identity Expand Unsqueeze")
                  ? im_onnx_input(node, 0)
                  : NULL;
    }
    return false;
}

static void offer_gate(trace *t, const im_onnx_node *node, step at, double open)
{
    double value = at.scale != 0 ? input_for(at, open) : NAN;
    if ((value == 0 || value == 1) && !(t->few && t->port->dtype != IM_BOOL)) {
        offer_value(t, IM_ROLE_GATE, "a mask that hides nothing", node, value);
    }
}

/* A mask should pick what is computed, or else what is not a score that hides. */
static void see_choice(trace *t, const im_onnx_node *node, step at)
{
    double sides[2] = {0};
    bool fixed[] = {literal(im_onnx_input(node, 1), &sides[0]),
                    literal(im_onnx_input(node, 2), &sides[1])};
    if (fixed[0] && fixed[1] ? (sides[0] <= HIDING) != (sides[1] <= HIDING)
                             : fixed[0] != fixed[1]) {
        offer_gate(t, node, at, fixed[0] && fixed[1] ? sides[1] <= HIDING : fixed[1]);
    }
}

static void see_comparison(trace *t, const im_onnx_use *use, step at)
{
    const im_onnx_node *node = use->node;
    const im_onnx_value *other = im_onnx_input(node, 1 - use->position);
    const im_fact *fact = im_fact_of(t->study, other);
    bool equal = im_onnx_op_in(node, "Equal");
    bool above = (node->op[0] == 'G') == (use->position == 0);
    double number = 0;
    if (other && !equal && t->few && !at.compared && !literal(other, &number)
        && (fact->counts || (other->constant && other->constant->dtype == t->port->dtype))) {
        im_size top = other->constant ? im_size_of((double)other->constant->count) : fact->top;
        offer(t, (im_clue){IM_ROLE_LENGTH, "lengths", node, .extent = top, .scale = at.scale,
                           .offset = at.offset});
    } else if (!literal(other, &number) || at.scale == 0) {
        return;
    } else if (t->few && !at.compared && t->port->dtype != IM_BOOL && (equal || number > 1)) {
        offer_value(t, IM_ROLE_CONSTANT, "the value that it is compared with", node,
                    input_for(at, number));
    } else if (equal ? number == 0 || number == 1
                     : (!t->real || number == 0.5) && number >= 0 && number <= 1) {
        bool keeps = equal ? number == 1 : above;
        at.compared = true;
        if (!t->few) {
            offer_value(t, IM_ROLE_MASK, "a mask", node, 1);
        }
        go_on(t, node, transformed(at, keeps ? 1 : -1, keeps ? 0 : 1));
    }
}

static void see_arithmetic_with(trace *t, const im_onnx_use *use, step at, double number)
{
    const im_onnx_node *node = use->node;
    bool first = use->position == 0;
    switch (node->op[0]) {
    case 'A':
        if (at.projected && number == 1) {
            offer_value(t, IM_ROLE_STYLE, "a style that sets the gain of other layers", node, 0);
        }
        go_on(t, node, transformed(at, 1, number));
        break;
    case 'S':
        if (!first && number == 1 && !t->few && at.scale == 1 && !t->real) {
            offer_value(t, IM_ROLE_MASK, "a mask", node, 1);
        }
        go_on(t, node, transformed(at, first ? 1 : -1, first ? -number : number));
        break;
    case 'M':
        if (fabs(number) >= -HIDING && (number < 0 || at.offset < 0)) {
            offer_gate(t, node, at, 0);
        } else if (number != 0) {
            go_on(t, node, transformed(at, number, 0));
        }
        break;
    default: go_on(t, node, transformed(at, first ? 1 / number : 0, 0)); break;
    }
}

static bool feeds(const im_onnx_node *node, const char *ops)
{
    const im_onnx_value *result = im_onnx_output(node, 0);
    return result && result->uses && im_onnx_op_in(result->uses->node, ops);
}

static void see_arithmetic(trace *t, const im_onnx_use *use, step at)
{
    const im_onnx_node *node = use->node;
    const im_onnx_value *other = im_onnx_input(node, 1 - use->position);
    bool scales = im_onnx_op_in(node, "Mul") || (im_onnx_op_in(node, "Div") && use->position == 1);
    double number = 0;
    if (literal(other, &number)) {
        see_arithmetic_with(t, use, at, number);
    } else if (at.projected) {
        return;
    } else if (t->real && t->few && scales) {
        offer_value(t, IM_ROLE_FACTOR, "a factor", node, 1);
    } else if (t->real && at.scale == 1 && im_onnx_op_in(node, "Add") && feeds(node, "Softmax")) {
        offer_value(t, IM_ROLE_BIAS, "an attention bias that hides nothing", node, 0);
    } else if (!t->real && (t->few || (other && other->constant) || scales)) {
        at.projected = !t->few && scales;
        go_on(t, node, transformed(at, 0, 0));
    }
    if (scales && other && !other->constant && !t->multiplies) {
        t->multiplies = node;
    }
}

/* A shape or count that the input only goes into can be given no more than a plausible size. */
static im_clue indirect_operand(const trace *t, im_clue clue)
{
    bool sizes =
        clue.low == 0 && t->port->dtype != IM_BOOL
        && im_onnx_op_in(clue.node, "Reshape Expand ConstantOfShape Resize Range Slice Loop TopK");
    if (sizes && im_onnx_op_in(clue.node, "Range") && t->port->shape.rank == 1
        && t->port->shape.dims[0] <= 1 && t->study->count > 1) {
        return (im_clue){IM_ROLE_LENGTH, "lengths", clue.node, .scale = 0};
    }
    return (im_clue){sizes           ? IM_ROLE_EXTENT
                     : clue.low == 1 ? IM_ROLE_FACTOR
                                     : IM_ROLE_NONE,
                     clue.phrase, clue.node, .low = 1};
}

/* Adapts what the node asks of its operand to what has become of the input on the way. */
static void see_operand(trace *t, const im_onnx_use *use, step at)
{
    im_clue clue = im_use_clue(t->study, use->node, use->position);
    bool unchanged = at.scale == 1 && at.offset == 0;
    clue.scale = at.scale;
    clue.offset = at.offset;
    switch (clue.role) {
    case IM_ROLE_SWITCH:
        clue.role = t->port->dtype == IM_BOOL && t->few ? clue.role : IM_ROLE_NONE;
        break;
    case IM_ROLE_OPERAND:
        clue = at.whole ? clue : t->few ? indirect_operand(t, clue) : (im_clue){0};
        break;
    case IM_ROLE_CONSTANT: clue.role = unchanged || t->few ? clue.role : IM_ROLE_NONE; break;
    case IM_ROLE_DOMAIN:
        if (t->few && t->real && use->position == 1 && im_onnx_op_in(use->node, "Div")) {
            return;
        }
        clue.role = unchanged && !at.compared ? clue.role : IM_ROLE_NONE;
        break;
    case IM_ROLE_BIAS:
        clue = t->port->dtype == IM_BOOL ? (im_clue){IM_ROLE_GATE, "a mask that hides nothing",
                                                     use->node, .low = at.scale > 0}
             : unchanged && t->real      ? clue
                                         : (im_clue){0};
        break;
    case IM_ROLE_GATE:
        clue.role = t->port->shape.rank == 1 && im_dtype_is_integer(t->port->dtype) ? IM_ROLE_LENGTH
                                                                                    : clue.role;
        break;
    case IM_ROLE_INDEX:
        clue.extent = at.scale > 0 ? clue.extent : (im_size){0};
        clue.role = at.compared || at.projected ? IM_ROLE_NONE : clue.role;
        break;
    default: clue.role = at.compared || at.projected ? IM_ROLE_NONE : clue.role; break;
    }
    offer(t, clue);
}

static bool is_vector(const im_shape *shape)
{
    return shape->rank == 2 && shape->dims[1] > MAX_SETTINGS;
}

static void see_other(trace *t, const im_onnx_use *use, step at)
{
    const im_onnx_node *node = use->node;
    if (im_onnx_op_in(node, "Not And Or")) {
        bool negates = node->op[0] == 'N';
        offer_value(t, t->few ? IM_ROLE_NONE : IM_ROLE_MASK, "a mask", node, 1);
        go_on(t, node, transformed(at, negates ? -1 : 1, negates));
    } else if (im_onnx_op_in(node, "Neg")) {
        go_on(t, node, transformed(at, -1, 0));
    } else if (im_onnx_op_in(node, "ReduceSum CumSum") && use->position == 0 && at.scale != 0) {
        t->summed = t->summed ? t->summed : node;
    } else if (im_onnx_op_in(node, "Cos") && at.projected && !t->real && t->port->shape.rank >= 2) {
        offer(t, (im_clue){IM_ROLE_POSITION, "positions", node, .scale = 1});
    } else if (im_onnx_op_in(node, "MatMul Gemm Einsum") && !at.projected
               && (!t->real || is_vector(&t->port->shape))) {
        at.projected = true;
        go_on(t, node, transformed(at, 0, 0));
    }
}

static void see_passage(trace *t, const im_onnx_node *node, step at)
{
    int64_t to = im_onnx_op_in(node, "Cast") ? im_onnx_integer(node, "to", 0, 0) : 0;
    if (to && to != IM_STRING && t->port->dtype == IM_STRING) {
        offer(t, (im_clue){IM_ROLE_DOMAIN, "numbers", node, .low = 0, .high = 9});
        return;
    }
    if (to == IM_BOOL && !t->few && at.scale != 0) {
        offer_value(t, IM_ROLE_MASK, "a mask", node, 1);
    }
    at.whole = at.whole && im_onnx_op_in(node, "Identity Cast CastLike Reshape Squeeze Unsqueeze");
    go_on(t, node, at);
}

static void see(trace *t, const im_onnx_use *use, step at)
{
    const im_onnx_node *node = use->node;
    t->feeds_layer =
        t->feeds_layer || (im_use_is_layer(node, use->position) && at.scale != 0 && !at.compared);
    see_operand(t, use, at);
    if (im_use_passes(node, use->position)) {
        see_passage(t, node, at);
    } else if (im_onnx_op_in(node, "Where")) {
        see_choice(t, node, at);
    } else if (use->position < 2
               && im_onnx_op_in(node, "Equal Less Greater LessOrEqual GreaterOrEqual")) {
        see_comparison(t, use, at);
    } else if (use->position < 2 && im_onnx_op_in(node, "Add Sub Mul Div")) {
        see_arithmetic(t, use, at);
    } else {
        see_other(t, use, at);
    }
}

/* What weighs other values and is itself counted is a mask. What a layer works on is not. */
static im_clue conclude(trace *t)
{
    bool wide = !t->real && (im_dtype_bits(t->port->dtype) > 8 || t->port->dtype == IM_BOOL);
    if (t->port->shape.rank >= 2 && !t->few
        && (wide ? t->summed || t->multiplies : t->summed && t->multiplies)) {
        offer_value(t, IM_ROLE_MASK, "a mask", t->multiplies ? t->multiplies : t->summed, 1);
    }
    im_role role = t->best.role;
    bool setting = role == IM_ROLE_MASK || role == IM_ROLE_GATE || role == IM_ROLE_BIAS
                || role == IM_ROLE_FACTOR;
    return setting && t->real && t->feeds_layer ? (im_clue){0} : t->best;
}

static bool holds_few(const im_port *port)
{
    const im_shape *shape = &port->shape;
    int64_t last = shape->rank ? shape->dims[shape->rank - 1] : 1;
    if (shape->rank == 1 && !im_dtype_is_float(port->dtype) && port->dtype != IM_BOOL) {
        return true;
    }
    return shape->rank <= 2 && last >= 1
        && last <= (shape->rank == 2 && port->dtype == IM_BOOL ? 1 : MAX_SETTINGS);
}

/* Adds what the rest of the program needs to know of the node. */
static im_clue complete(const im_study *study, im_clue clue)
{
    const im_onnx_node *node = clue.node;
    if (clue.role == IM_ROLE_CATEGORY) {
        json_t *categories = im_use_categories(&node->attributes[clue.position]);
        json_array_append_new(study->kept, categories);
        clue.categories = categories;
    }
    clue.evidence = node ? node->op : NULL;
    clue.sizes_picture = node && im_onnx_op_in(node, "Resize");
    return clue;
}

static im_clue trace_input(const im_study *study, size_t input, size_t *visits)
{
    const im_onnx_graph *graph = study->hints.graph;
    const im_port *port = &study->ports[input];
    trace t = {study,
               port,
               im_dtype_is_float(port->dtype),
               holds_few(port),
               .visits = visits,
               .visit = input + 1};
    *IM_PUSH(t.steps, t.step_count) = (step){graph->inputs[input], 1, .whole = true};
    for (size_t i = 0, seen = 0; i < t.step_count; i++) {
        for (const im_onnx_use *use = t.steps[i].value->uses; use && seen++ < 4 * MAX_STEPS;
             use = use->next) {
            see(&t, use, t.steps[i]);
        }
    }
    free(t.steps);
    for (size_t i = 0; i < port->shape.rank; i++) {
        const im_axis *axis = &study->axes[IM_AXIS_ID(input, i)];
        if (axis->kind == IM_AXIS_PAST) {
            return (im_clue){IM_ROLE_CACHE, "a key/value cache", .scale = 1,
                             .evidence = axis->evidence};
        }
    }
    return complete(study, conclude(&t));
}

static bool looks_up_many(const im_study *study, size_t input)
{
    const im_clue *clue = &study->clues[input];
    return clue->role == IM_ROLE_INDEX && study->ports[input].shape.rank == 2
        && im_size_is_number(clue->extent) && clue->extent.offset >= POSITION_ROWS;
}

/* An attention model with two long tables of one width looks positions up in the far shorter. */
static void find_positions(im_study *study)
{
    im_clue *lookups[2] = {0};
    size_t count = 0;
    bool attends = false;
    for (size_t i = 0; i < study->count; i++) {
        attends = attends || study->clues[i].role == IM_ROLE_CACHE
               || study->clues[i].role == IM_ROLE_GATE;
        if (looks_up_many(study, i)) {
            lookups[count++ % 2] = &study->clues[i];
        }
    }
    if (attends && count == 2 && lookups[1]->extent.offset <= lookups[0]->extent.offset / 4
        && im_size_same(im_fact_dim(study, im_onnx_input(lookups[0]->node, 0), -1),
                        im_fact_dim(study, im_onnx_input(lookups[1]->node, 0), -1))) {
        lookups[1]->role = IM_ROLE_POSITION;
        lookups[1]->phrase = "positions";
    }
}

void im_roles_trace(im_study *study)
{
    const im_onnx_graph *graph = study->hints.graph;
    size_t *visits = im_alloc(graph->value_count, sizeof *visits);
    for (size_t i = 0; i < study->count; i++) {
        study->clues[i] = trace_input(study, i, visits);
    }
    find_positions(study);
    free(visits);
}
