#include "inputs/onnx/trace.h"

#include "base/str.h"
#include "inputs/onnx/literals.h"
#include "inputs/onnx/uses.h"

#include <math.h>
#include <string.h>

enum {
    MAX_STEPS = 4096, /* values followed from one input */
    MAX_SETTINGS = 4, /* numbers in an input that is a few settings and not data */
    MAX_PASSED = 4,   /* nodes that are seen through to the next that does something */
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
    bool joined;    /* to other values, by a Concat */
    im_place place; /* where in the value the traced elements are, while that is known */
} step;

typedef struct {
    const im_study *study;
    const im_port *port;
    bool real;
    bool few; /* one number for each example, or a few settings */
    step *steps;
    size_t step_count;
    im_visits *visits;
    im_traced found;
    im_clue best;
    bool feeds_layer;
    const im_onnx_node *summed;
    const im_onnx_node *multiplies;
} trace;

/* Moves the place into the part that a node cuts out. False if it is left behind. */
static bool follow_cut(trace *t, const im_onnx_value *part, im_place *place)
{
    const im_cut *cut = &im_fact_of(t->study, part)->cut;
    const im_fact *list = im_fact_of(t->study, im_onnx_input(part->producer, 1));
    im_size length = im_fact_dim(t->study, part, cut->axis);
    im_size whole = im_fact_dim(t->study, im_onnx_input(part->producer, 0), cut->axis);
    int64_t index = -1;
    for (size_t i = 0; i < (cut->first < 0 ? list->item_count : 1); i++) {
        int64_t first = cut->first < 0 ? list->items[i].offset : cut->first;
        first += first < 0 && im_size_is_number(whole) ? whole.offset : 0;
        int64_t end = cut->first < 0            ? first + 1
                    : im_size_is_number(length) ? first + length.offset
                                                : INT64_MAX;
        if (place->index < end) {
            t->found.run =
                IM_MIN(t->found.run, (place->index < first ? first : end) - place->index);
            index = place->index < first ? index : place->index - first + (int64_t)i;
        }
    }
    t->found.taken |= index >= 0;
    *place = (im_place){cut->first < 0 && list->rank != 1 ? 0 : place->axis, index};
    return index >= 0;
}

/* Whether the two values have the same sizes from this axis on. */
static bool end_alike(const trace *t, const im_onnx_value *a, const im_onnx_value *b, int64_t axis)
{
    while (axis < 0
           && im_size_same(im_fact_dim(t->study, a, axis), im_fact_dim(t->study, b, axis))) {
        axis++;
    }
    return axis == 0;
}

static void go_on(trace *t, const im_onnx_node *node, step from)
{
    size_t count = im_onnx_op_in(node, "Split") ? node->output_count : 1;
    for (size_t i = 0; i < count && t->step_count < MAX_STEPS; i++) {
        step next = from;
        next.value = im_onnx_output(node, i);
        int64_t cut = im_fact_of(t->study, next.value)->cut.axis;
        if (!next.value || t->visits->marks[next.value->id] == t->visits->count
            || (cut && cut == from.place.axis && !follow_cut(t, next.value, &next.place))) {
            continue;
        }
        if (cut != from.place.axis
            && (im_onnx_op_in(node, "Transpose")
                || !end_alike(t, from.value, next.value, from.place.axis))) {
            next.place.axis = 0;
        }
        if (cut && !t->found.cut_axis && end_alike(t, t->steps->value, from.value, cut)) {
            t->found.cut_axis = cut;
        }
        t->visits->marks[next.value->id] = t->visits->count;
        *IM_PUSH(t->steps, t->step_count) = next;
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
    bool fixed[] = {im_literal_operand(node, 1, &sides[0]), im_literal_operand(node, 2, &sides[1])};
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
    bool fixed = im_literal_operand(node, 1 - use->position, &number);
    if (other && !equal && t->few && !at.compared && !fixed
        && (fact->counts || (other->constant && other->constant->dtype == t->port->dtype))) {
        im_size top = other->constant ? im_size_of((double)other->constant->count) : fact->top;
        offer(t, (im_clue){IM_ROLE_LENGTH, "lengths", node, .extent = top, .scale = at.scale,
                           .offset = at.offset});
    } else if (!fixed || at.scale == 0) {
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

/* The first letter of Add, Sub, Mul or Div, quantised or not. */
static char operation_of(const im_onnx_node *node)
{
    return node->op[im_str_starts(node->op, "QLinear") ? strlen("QLinear") : 0];
}

static void see_arithmetic_with(trace *t, const im_onnx_use *use, step at, double number)
{
    const im_onnx_node *node = use->node;
    bool first = use->position == 0;
    switch (operation_of(node)) {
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
    for (int depth = 0; result && result->uses && depth < MAX_PASSED
                        && im_use_passes(result->uses->node, result->uses->position);
         depth++) {
        result = im_onnx_output(result->uses->node, 0);
    }
    return result && result->uses && im_onnx_op_in(result->uses->node, ops);
}

static void see_arithmetic(trace *t, const im_onnx_use *use, step at)
{
    const im_onnx_node *node = use->node;
    size_t position = (node->op[0] == 'Q' ? 3 : 1) - use->position;
    const im_onnx_value *other = im_onnx_input(node, position);
    char operation = operation_of(node);
    bool scales = operation == 'M' || (operation == 'D' && use->position == 1);
    double number = 0;
    if (im_literal_operand(node, position, &number)) {
        see_arithmetic_with(t, use, at, number);
    } else if (at.projected) {
        if (t->real && im_literal_is_weight(other)) {
            go_on(t, node, at);
        }
        return;
    } else if (t->real && t->few && scales) {
        offer_value(t, IM_ROLE_FACTOR, "a factor", node, 1);
    } else if (t->real && at.scale == 1 && operation == 'A'
               && feeds(node, "Softmax QLinearSoftmax")) {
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
    const im_onnx_value *next = clue.role == IM_ROLE_STATE
                                  ? im_returned_as(im_onnx_output(use->node, use->position - 4))
                                  : NULL;
    clue.returned = next != NULL;
    clue.returned_as = next ? next->name : (im_bytes){0};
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

/* Pixels, or values that come quantised. */
static bool is_narrow(const im_port *port)
{
    return im_dtype_is_integer(port->dtype) && im_dtype_bits(port->dtype) <= 8;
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
    } else if (im_use_multiplies(node) && !at.projected
               && (t->real ? is_vector(&t->port->shape) : !is_narrow(t->port))) {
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
    at.whole =
        at.whole
        && im_onnx_op_in(
            node,
            "Identity Cast CastLike Reshape Squeeze Unsqueeze QuantizeLinear DequantizeLinear");
    at.joined = at.joined || im_onnx_op_in(node, "Concat");
    if (!is_narrow(t->port) || !im_onnx_op_in(node, "DequantizeLinear")) {
        go_on(t, node, at);
    }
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
    } else if ((use->position < 2 && im_onnx_op_in(node, "Add Sub Mul Div"))
               || ((use->position == 0 || use->position == 3)
                   && im_onnx_op_in(node, "QLinearAdd QLinearMul"))) {
        see_arithmetic(t, use, at);
    } else {
        see_other(t, use, at);
    }
}

/* What weighs other values and is itself counted is a mask. What a layer works on is not. */
static im_clue conclude(trace *t)
{
    bool wide = !t->real && t->port->dtype != IM_STRING && !is_narrow(t->port);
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

/* A buffer that new values are shifted into, and that is given out in its own shape, is state. */
static bool is_shifted_buffer(const trace *t, step at)
{
    return t->real && at.joined && at.value->is_output && t->port->shape.rank >= 2
        && end_alike(t, t->steps->value, at.value, 1 - (int64_t)t->port->shape.rank);
}

im_traced im_trace(const im_study *study, size_t input, im_place place, im_visits *visits)
{
    const im_onnx_graph *graph = study->hints.graph;
    const im_port *port = &study->ports[input];
    trace t = {study,
               port,
               im_dtype_is_float(port->dtype),
               holds_few(port),
               .visits = visits,
               .found.run = INT64_MAX - place.index};
    bool returned = false;
    visits->count++;
    *IM_PUSH(t.steps, t.step_count) =
        (step){graph->inputs[input], 1, .whole = true, .place = place};
    for (size_t i = 0, seen = 0; i < t.step_count; i++) {
        returned = returned || (input > 0 && is_shifted_buffer(&t, t.steps[i]));
        for (const im_onnx_use *use = t.steps[i].value->uses; use && seen++ < 4 * MAX_STEPS;
             use = use->next) {
            see(&t, use, t.steps[i]);
        }
    }
    free(t.steps);
    t.found.clue = conclude(&t);
    t.found.clue.returned |= returned;
    return t.found;
}
