#include "inputs/onnx/flow.h"

#include "base/str.h"

#include <string.h>

typedef enum {
    RUNS,
    MAY_RUN,
    NEVER_RUNS,
} prospect;

const im_fact *im_flow_input(const im_flow *flow, size_t position)
{
    static const im_fact nothing;
    const im_onnx_value *value = im_onnx_input(flow->node, position);
    return value ? &flow->study->facts[value->id] : &nothing;
}

im_size im_flow_dim(const im_flow *flow, size_t position, int64_t axis)
{
    return im_study_dim(flow->study, im_onnx_input(flow->node, position), axis);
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
        im_study_link(flow->study, (im_link){IM_LINK_GRAPH, x, y, flow->node});
    }
}

void im_flow_limit(im_flow *flow, im_size size, im_size most)
{
    if (flow->sure && im_size_is_number(most)) {
        im_study_link(flow->study, (im_link){IM_LINK_LIMIT, size, most, flow->node});
    }
}

void im_flow_mark(im_flow *flow, im_size size, im_axis_kind kind)
{
    im_study_mark(flow->study, size.a, kind, flow->node);
}

static void store(im_study *study, const im_onnx_value *value, const im_flow *flow)
{
    im_fact *fact = &study->facts[value->id];
    free(fact->dims);
    free(fact->items);
    *fact = (im_fact){.top = flow->top, .counts = flow->counts};
    if (flow->has_rank) {
        fact->dims = im_memdup(flow->dims, flow->rank * sizeof *flow->dims);
        fact->rank = flow->rank;
    }
    if (flow->has_items) {
        fact->items = im_memdup(flow->items, flow->item_count * sizeof *flow->items);
        fact->item_count = flow->item_count;
    }
}

static void start(im_flow *flow, im_study *study, const im_onnx_node *node)
{
    flow->study = study;
    flow->node = node;
    flow->sure = flow->has_rank = flow->has_items = flow->counts = flow->for_all = false;
    flow->rank = flow->item_count = 0;
    flow->top = (im_size){0};
}

static void learn_constant(im_study *study, const im_onnx_value *value, im_flow *flow)
{
    const im_onnx_constant *constant = value->constant;
    start(flow, study, NULL);
    flow->has_rank = true;
    flow->has_items = constant->numbers != NULL;
    for (size_t i = 0; i < constant->shape.rank; i++) {
        im_flow_add_dim(flow, im_size_of((double)constant->shape.dims[i]));
    }
    for (size_t i = 0; flow->has_items && i < constant->count; i++) {
        im_flow_add_item(flow, im_size_of(constant->numbers[i]));
    }
    store(study, value, flow);
}

static void learn_input(im_study *study, size_t input, im_flow *flow)
{
    const im_port *port = &study->ports[input];
    start(flow, study, NULL);
    flow->has_rank = true;
    for (size_t i = 0; i < port->shape.rank; i++) {
        im_flow_add_dim(flow, im_study_size(study, input, i));
    }
    store(study, study->graph->inputs[input], flow);
}

/* What the model declares fills in only what could not be followed, as it is often stale. */
static void learn_declared(im_study *study, const im_onnx_value *value)
{
    im_fact *fact = &study->facts[value->id];
    im_port port;
    if (!value->type.size || !im_onnx_declared(value, false, &port) || !port.has_shape) {
        return;
    }
    if (!fact->dims) {
        fact->dims = im_alloc(port.shape.rank, sizeof *fact->dims);
        fact->rank = port.shape.rank;
    }
    for (size_t i = 0; fact->rank == port.shape.rank && i < fact->rank; i++) {
        if (!fact->dims[i].divisor && !fact->dims[i].a && port.shape.dims[i] > 0) {
            fact->dims[i] = im_size_of((double)port.shape.dims[i]);
        }
    }
}

/* An If whose condition is open is taken to hold, as the inputs that decide one are made to. */
static prospect prospect_of(const im_study *study, const im_onnx_node *node)
{
    prospect worst = RUNS;
    for (; node->owner; node = node->owner) {
        const im_onnx_value *condition =
            im_onnx_op_in(node->owner, "If") ? im_onnx_input(node->owner, 0) : NULL;
        const im_fact *fact = condition ? &study->facts[condition->id] : NULL;
        bool then = im_str_equal(node->branch, "then_branch");
        if (fact && fact->item_count == 1 && im_size_is_number(fact->items[0])) {
            worst = (fact->items[0].offset != 0) == then ? worst : NEVER_RUNS;
        } else if (!then) {
            worst = IM_MAX(worst, MAY_RUN);
        }
    }
    return worst;
}

/* A value that two branches give, or that a loop changes, keeps only what holds throughout. */
static void join(im_flow *flow)
{
    const im_onnx_node *owner = flow->node->owner;
    const im_fact *other = &flow->study->facts[flow->node->outputs[0]->id];
    bool loops = owner && im_onnx_op_in(owner, "Loop Scan");
    if (!im_flow_copy_dims(flow, 0) && other->dims) {
        im_flow_broadcast(flow, other->dims, other->rank);
    }
    if (!loops && !other->dims) {
        im_flow_copy_items(flow, 0);
    }
    flow->has_rank = flow->has_rank && (!other->dims || other->rank == flow->rank);
    for (size_t i = 0; flow->has_rank && i < flow->rank; i++) {
        if (other->dims ? !im_size_same(flow->dims[i], other->dims[i]) : loops && flow->dims[i].a) {
            flow->dims[i] = im_size_vague(flow->dims[i]);
        }
    }
}

static const im_flow_rule *find_rule(const im_onnx_node *node)
{
    static const im_flow_rule *const tables[] = {im_flow_arithmetic, im_flow_plumbing,
                                                 im_flow_layers};
    for (size_t i = 0; i < IM_COUNT(tables); i++) {
        for (const im_flow_rule *rule = tables[i]; rule->ops; rule++) {
            if (im_onnx_op_in(node, rule->ops)) {
                return rule;
            }
        }
    }
    return NULL;
}

static void follow_node(im_study *study, const im_onnx_node *node, im_flow *flow)
{
    const im_flow_rule *rule = find_rule(node);
    prospect outlook = prospect_of(study, node);
    if (outlook == NEVER_RUNS) {
        return;
    }
    start(flow, study, node);
    flow->sure = outlook == RUNS;
    if (node->implied) {
        join(flow);
    } else if (rule) {
        rule->apply(flow);
    }
    for (size_t i = 0; i < node->output_count; i++) {
        const im_onnx_value *value = node->outputs[i];
        if (value && (node->implied || rule) && (i == 0 || flow->for_all)) {
            store(study, value, flow);
        }
        if (value) {
            learn_declared(study, value);
        }
    }
}

void im_study_follow_sizes(im_study *study)
{
    const im_onnx_graph *graph = study->graph;

    im_flow flow;
    study->facts = im_alloc(graph->value_count, sizeof *study->facts);
    for (size_t i = 0; i < graph->value_count; i++) {
        if (graph->values[i]->constant) {
            learn_constant(study, graph->values[i], &flow);
        }
    }
    for (size_t i = 0; i < study->count; i++) {
        learn_input(study, i, &flow);
    }
    for (size_t i = 0; i < graph->node_count; i++) {
        follow_node(study, graph->nodes[i], &flow);
    }
}
