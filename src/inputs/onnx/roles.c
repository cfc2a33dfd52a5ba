#include "inputs/onnx/roles.h"

#include "inputs/onnx/trace.h"
#include "inputs/onnx/uses.h"

enum {
    POSITION_ROWS = 64,
    MAX_PART_TRACES = 2048, /* in all of a model's inputs */
};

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

/* Whether the two give values of one kind. Tables and lists differ from node to node. */
static bool are_alike(const im_clue *a, const im_clue *b)
{
    bool particular = a->role == IM_ROLE_CATEGORY || a->role == IM_ROLE_INDEX;
    return a->role == b->role && (!particular || a->node == b->node) && a->low == b->low;
}

/* A part that shows no role goes with the whole if nothing takes it, or if the whole is a setting.
 */
static im_clue part_clue(const im_port *port, const im_clue *whole, const im_traced *part)
{
    bool setting = im_dtype_is_float(port->dtype)
                     ? whole->role == IM_ROLE_STYLE || whole->role == IM_ROLE_FACTOR
                     : whole->role != IM_ROLE_CATEGORY && whole->role != IM_ROLE_INDEX;
    return part->clue.role == IM_ROLE_NONE && (setting || !part->taken) ? *whole : part->clue;
}

/* Traces each stretch of the axis that the graph cuts. They are kept if they differ. */
static void find_parts(im_study *study, size_t input, int64_t axis, im_visits *visits)
{
    const im_port *port = &study->ports[input];
    im_parts *parts = &study->parts[input];
    parts->axis = (size_t)((int64_t)port->shape.rank + axis);
    int64_t size = port->shape.dims[parts->axis] < 0 ? INT64_MAX : port->shape.dims[parts->axis];
    int64_t index = 0;
    while (index < size && visits->count < study->count + MAX_PART_TRACES) {
        im_traced part = im_trace(study, input, (im_place){axis, index}, visits);
        im_clue clue = part_clue(port, &study->clues[input], &part);
        if (!parts->count || !are_alike(&clue, &parts->clues[parts->count - 1])) {
            *IM_PUSH(parts->clues, parts->count) = complete(study, clue);
        }
        index += part.run;
        parts->clues[parts->count - 1].end = index;
    }
    parts->count = index >= size && parts->count > 1 ? parts->count : 0;
}

static void find_role(im_study *study, size_t input, im_visits *visits)
{
    for (size_t i = 0; i < study->ports[input].shape.rank; i++) {
        const im_axis *axis = &study->axes[IM_AXIS_ID(input, i)];
        if (axis->kind == IM_AXIS_PAST) {
            study->clues[input] = (im_clue){IM_ROLE_CACHE, "a key/value cache", .scale = 1,
                                            .evidence = axis->evidence};
            return;
        }
    }
    im_traced whole = im_trace(study, input, (im_place){0}, visits);
    im_role role = whole.clue.role;
    study->clues[input] = complete(study, whole.clue);
    if (whole.cut_axis && role != IM_ROLE_OPERAND && role != IM_ROLE_STATE
        && role != IM_ROLE_CACHE) {
        find_parts(study, input, whole.cut_axis, visits);
    }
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
    im_visits visits = {im_alloc(graph->value_count, sizeof *visits.marks), 0};
    for (size_t i = 0; i < study->count; i++) {
        find_role(study, i, &visits);
    }
    find_positions(study);
    free(visits.marks);
}
