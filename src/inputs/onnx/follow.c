#include "inputs/onnx/follow.h"

#include "base/str.h"
#include "inputs/onnx/arithmetic.h"
#include "inputs/onnx/classical.h"
#include "inputs/onnx/layers.h"
#include "inputs/onnx/plumbing.h"
#include "inputs/onnx/slices.h"

typedef enum {
    RUNS,
    MAY_RUN,
    NEVER_RUNS,
} prospect;

static void store(im_study *study, const im_onnx_value *value, const im_flow *flow)
{
    im_fact *fact = (im_fact *)study->notes + value->id;
    free(fact->dims);
    free(fact->items);
    *fact = (im_fact){.top = flow->top, .counts = flow->counts, .cut = flow->cut};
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
    flow->rank = flow->item_count = flow->output = 0;
    flow->cut = (im_cut){0};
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
    for (size_t i = 0; constant->numbers && flow->has_items && i < constant->count; i++) {
        im_flow_add_item(flow, im_size_of(constant->numbers[i]));
    }
    store(study, value, flow);
}

static void learn_input(im_study *study, const im_onnx_value *value, size_t input, im_flow *flow)
{
    const im_port *port = &study->ports[input];
    start(flow, study, NULL);
    flow->has_rank = true;
    for (size_t i = 0; i < port->shape.rank; i++) {
        im_flow_add_dim(flow, im_study_size(study, input, i));
    }
    store(study, value, flow);
}

/* What the model declares fills in only what could not be followed, as it is often stale. */
static void learn_declared(im_study *study, const im_onnx_value *value)
{
    im_fact *fact = (im_fact *)study->notes + value->id;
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
        const im_fact *fact = im_fact_of(study, condition);
        bool then = im_str_equal(node->branch, "then_branch");
        if (fact->item_count == 1 && im_size_is_number(fact->items[0])) {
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
    const im_fact *other = im_fact_of(flow->study, flow->node->outputs[0]);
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
                                                 im_flow_slices, im_flow_layers, im_flow_classical};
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
        if (i > 0 && rule && flow->for_all) {
            flow->output = i;
            rule->apply(flow);
        }
        if (value && (node->implied || rule) && (i == 0 || flow->for_all)) {
            store(study, value, flow);
        }
        if (value) {
            learn_declared(study, value);
        }
    }
}

void im_follow_sizes(im_study *study)
{
    const im_onnx_graph *graph = study->hints.graph;
    im_flow flow;
    study->notes = im_alloc(graph->value_count, sizeof(im_fact));
    for (size_t i = 0; i < graph->value_count; i++) {
        if (graph->values[i]->constant) {
            learn_constant(study, graph->values[i], &flow);
        }
    }
    for (size_t i = 0; i < study->count; i++) {
        learn_input(study, graph->inputs[i], i, &flow);
    }
    for (size_t i = 0; i < graph->node_count; i++) {
        follow_node(study, graph->nodes[i], &flow);
    }
}
