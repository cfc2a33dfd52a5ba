#include "format/onnx/reader.h"

#include "base/str.h"
#include "format/onnx/header.h"
#include "format/onnx/weights.h"

enum {
    GRAPH_NODE = 1,
    GRAPH_INITIALIZER = 5,
    GRAPH_INPUT = 11,
    GRAPH_OUTPUT = 12,
    GRAPH_VALUE = 13,
    GRAPH_SPARSE = 15,
    VALUE_NAME = 1,
    VALUE_TYPE = 2,
    NODE_INPUT = 1,
    NODE_OUTPUT = 2,
    NODE_NAME = 3,
    NODE_OP = 4,
    NODE_ATTRIBUTE = 5,
    NODE_DOMAIN = 7,
    NODE_OVERLOAD = 8,
    ATTRIBUTE_GRAPH = 6,
    ATTRIBUTE_REFERENCE = 21,
    FUNCTION_INPUT = 4,
    FUNCTION_OUTPUT = 5,
    FUNCTION_NODE = 7,
    FUNCTION_DEFAULT = 11,
    MAX_ATTRIBUTES = 256,
    /* Functions that call functions can multiply without end. Past this, a call stays a call. */
    MAX_INLINED_BYTES = 4 << 20,
};

/* A graph or function body, while it is read. */
typedef struct scope {
    const struct scope *outer; /* whose names are visible here */
    size_t depth;
    json_t *names; /* name -> the value's id, or null for an argument that was left out */
    const im_onnx_node *owner;
    const char *branch;
    const im_onnx_node *call; /* whose attributes references stand for, then `defaults` */
    const im_onnx_node *defaults;
    im_onnx_value **inputs;
    size_t input_count;
    im_onnx_value **outputs;
    size_t output_count;
    im_field *rest; /* the fields that are read after the inputs and initializers */
    size_t rest_count;
} scope;

static bool read_graph(im_onnx_reader *reader, scope *here, im_bytes message);
static bool read_node(im_onnx_reader *reader, scope *here, im_bytes message);

static bool damaged(im_onnx_reader *reader)
{
    return im_fail(reader->err, "the model is damaged; export or download it again");
}

static void close_scope(scope *here)
{
    json_decref(here->names);
    free(here->inputs);
    free(here->outputs);
    free(here->rest);
}

static void bind(scope *here, im_bytes name, const im_onnx_value *value)
{
    json_object_setn_new_nocheck(here->names, (const char *)name.data, name.size,
                                 value ? json_integer((json_int_t)value->id) : json_null());
}

/* The value of this name, made if there is none. A local one hides those of outer scopes. */
static im_onnx_value *value_named(im_onnx_reader *reader, scope *here, im_bytes name, bool local)
{
    im_onnx_graph *graph = reader->graph;
    if (name.size == 0) {
        return NULL;
    }
    for (const scope *at = here; at; at = local ? NULL : at->outer) {
        const json_t *id = json_object_getn(at->names, (const char *)name.data, name.size);
        if (id) {
            size_t place = json_is_integer(id) ? (size_t)json_integer_value(id) : SIZE_MAX;
            return place < graph->value_count ? graph->values[place] : NULL;
        }
    }
    im_onnx_value *value = im_onnx_keep(reader, 1, sizeof *value);
    *value = (im_onnx_value){.id = graph->value_count, .name = name};
    *IM_PUSH(graph->values, graph->value_count) = value;
    bind(here, name, value);
    return value;
}

static void add_node(im_onnx_reader *reader, im_onnx_node *node)
{
    im_onnx_use *uses = im_onnx_keep(reader, node->input_count, sizeof *uses);
    for (size_t i = 0; i < node->input_count; i++) {
        if (node->inputs[i]) {
            uses[i] = (im_onnx_use){node, i, node->inputs[i]->uses};
            node->inputs[i]->uses = &uses[i];
        }
    }
    for (size_t i = 0; i < node->output_count; i++) {
        if (node->outputs[i]) {
            node->outputs[i]->producer = node;
        }
    }
    node->id = reader->graph->node_count;
    *IM_PUSH(reader->graph->nodes, reader->graph->node_count) = node;
}

static void join(im_onnx_reader *reader, const scope *here, im_onnx_value *from, im_onnx_value *to)
{
    if (!from || !to) {
        return;
    }
    im_onnx_value **ends = im_onnx_keep(reader, 2, sizeof(im_onnx_value *));
    im_onnx_node *node = im_onnx_keep(reader, 1, sizeof *node);
    ends[0] = from;
    ends[1] = to;
    *node = (im_onnx_node){"Identity",
                           "",
                           ends,
                           1,
                           ends + 1,
                           1,
                           .implied = true,
                           .owner = here->owner,
                           .branch = here->branch};
    add_node(reader, node);
}

static size_t count_fields(im_bytes message, uint32_t number)
{
    im_wire wire = {.rest = message};
    size_t count = 0;
    for (im_field field; im_wire_seek(&wire, number, &field);) {
        count++;
    }
    return count;
}

static bool read_operands(im_onnx_reader *reader, scope *here, im_bytes message, uint32_t number,
                          im_onnx_value ***values, size_t *count)
{
    im_wire wire = {.rest = message};
    size_t total = count_fields(message, number);
    if (!im_onnx_count(reader, total)) {
        return false;
    }
    *values = im_onnx_keep(reader, total, sizeof(im_onnx_value *));
    for (im_field field; im_wire_seek(&wire, number, &field);) {
        (*values)[(*count)++] = value_named(reader, here, field.bytes, number == NODE_OUTPUT);
    }
    return !wire.broken || damaged(reader);
}

/* Inside a function, an attribute may stand for one of the call's. False when that has none. */
static bool resolve(im_onnx_reader *reader, const scope *here, im_onnx_attribute *attribute)
{
    im_field reference =
        here->call ? im_wire_find(attribute->message, ATTRIBUTE_REFERENCE) : (im_field){0};
    if (!reference.bytes.size) {
        return true;
    }
    const char *name = attribute->name;
    const char *wanted = im_onnx_keep_text(reader, reference.bytes);
    const im_onnx_attribute *given = im_onnx_attribute_named(here->call, wanted);
    given = given ? given : im_onnx_attribute_named(here->defaults, wanted);
    if (given) {
        *attribute = *given;
        attribute->name = name;
        reader->inlined_bytes += given->message.size;
    }
    return given != NULL;
}

static bool read_attributes(im_onnx_reader *reader, const scope *here, im_bytes message,
                            uint32_t number, im_onnx_node *node)
{
    im_wire wire = {.rest = message};
    size_t total = count_fields(message, number);
    if (total > MAX_ATTRIBUTES) {
        return im_fail(reader->err, "a node has over %d attributes, the limit", MAX_ATTRIBUTES);
    }
    node->attributes = total ? im_onnx_keep(reader, total, sizeof *node->attributes) : NULL;
    for (im_field field; total && im_wire_seek(&wire, number, &field);) {
        im_onnx_attribute *attribute = &node->attributes[node->attribute_count];
        im_onnx_read_attribute(reader, field.bytes, attribute);
        node->attribute_count += resolve(reader, here, attribute);
    }
    return im_onnx_count(reader, total);
}

/* A Scan's other operands lose an axis on the way in and gain one on the way out. */
static size_t carried_count(const im_onnx_node *node)
{
    int64_t scanned = im_onnx_integer(node, "num_scan_inputs", 0, 0);
    return im_onnx_op_in(node, "Loop Scan") && scanned >= 0 && (size_t)scanned <= node->input_count
             ? node->input_count - (size_t)scanned
             : 0;
}

static void join_inputs(im_onnx_reader *reader, const scope *body)
{
    const im_onnx_node *node = body->owner;
    size_t count = IM_MIN(carried_count(node), body->input_count);
    /* A Loop's body gets the iteration's number where the Loop got the count. */
    for (size_t i = im_onnx_op_in(node, "Loop"); i < count; i++) {
        join(reader, body, node->inputs[i], body->inputs[i]);
    }
}

static void join_outputs(im_onnx_reader *reader, const scope *body)
{
    const im_onnx_node *node = body->owner;
    size_t skipped = im_onnx_op_in(node, "Loop");
    size_t count = im_onnx_op_in(node, "If") ? node->output_count : carried_count(node);
    for (size_t i = 0; i + 2 * skipped < count && i < node->output_count; i++) {
        if (body->outputs && i + skipped < body->output_count) {
            join(reader, body, body->outputs[i + skipped], node->outputs[i]);
        }
    }
}

static bool read_subgraphs(im_onnx_reader *reader, const scope *here, const im_onnx_node *node)
{
    bool ok = true;
    for (size_t i = 0; ok && node->attributes && i < node->attribute_count; i++) {
        im_field graph = im_wire_find(node->attributes[i].message, ATTRIBUTE_GRAPH);
        if (graph.number && (!here->call || reader->inlined_bytes <= MAX_INLINED_BYTES)) {
            scope body = {here,
                          here->depth + 1,
                          json_object(),
                          node,
                          node->attributes[i].name,
                          .call = here->call,
                          .defaults = here->defaults};
            ok = read_graph(reader, &body, graph.bytes);
            join_outputs(reader, &body);
            close_scope(&body);
        }
    }
    return ok;
}

/* The function that the node calls, if it is one of the model's and there is room for it. */
static const im_bytes *function_of(im_onnx_reader *reader, const scope *here,
                                   const im_onnx_node *node, im_bytes message)
{
    if (!reader->body_count || here->depth >= IM_ONNX_MAX_NESTING
        || reader->inlined_bytes > MAX_INLINED_BYTES) {
        return NULL;
    }
    char *key = im_onnx_function_key(reader, node->domain, node->op,
                                     im_wire_find(message, NODE_OVERLOAD).bytes);
    int64_t place = im_json_int(reader->functions, key, -1);
    free(key);
    return place < 0 ? NULL : &reader->bodies[place];
}

static bool inline_call(im_onnx_reader *reader, const scope *here, const im_onnx_node *call,
                        im_bytes function)
{
    im_onnx_node defaults = {0};
    scope body = {NULL,         here->depth + 1, json_object(),        here->owner,
                  here->branch, .call = call,    .defaults = &defaults};
    im_wire inputs = {.rest = function};
    im_wire nodes = inputs;
    im_wire outputs = inputs;
    im_field field;
    reader->inlined_bytes += function.size;
    for (size_t i = 0; im_wire_seek(&inputs, FUNCTION_INPUT, &field); i++) {
        bind(&body, field.bytes, im_onnx_input(call, i));
    }
    bool ok = read_attributes(reader, &(scope){0}, function, FUNCTION_DEFAULT, &defaults);
    while (ok && im_wire_seek(&nodes, FUNCTION_NODE, &field)) {
        ok = im_onnx_count(reader, 1) && read_node(reader, &body, field.bytes);
    }
    for (size_t i = 0;
         ok && i < call->output_count && im_wire_seek(&outputs, FUNCTION_OUTPUT, &field); i++) {
        join(reader, here, value_named(reader, &body, field.bytes, true), call->outputs[i]);
    }
    close_scope(&body);
    return ok;
}

/* Exporters also keep weights in Constant nodes, among shapes and scalars that are not. */
static void read_literal(im_onnx_reader *reader, im_onnx_node *node)
{
    im_onnx_constant *constant = im_onnx_read_literal(reader, &node->attributes[0]);
    im_onnx_value *value = node->output_count ? node->outputs[0] : NULL;
    if (constant && value && im_onnx_op_in(node, "Constant")) {
        value->constant = constant;
        if (constant->count > 1 && constant->dtype != IM_INT64) {
            reader->graph->parameter_count += constant->count;
        }
    } else if (constant && constant->numbers) {
        node->attributes[0].numbers = constant->numbers;
        node->attributes[0].count = constant->count;
    }
}

static bool read_node(im_onnx_reader *reader, scope *here, im_bytes message)
{
    im_onnx_node *node = im_onnx_keep(reader, 1, sizeof *node);
    const char *domain = im_onnx_keep_text(reader, im_wire_find(message, NODE_DOMAIN).bytes);
    node->op = im_onnx_keep_text(reader, im_wire_find(message, NODE_OP).bytes);
    node->domain = im_str_equal(domain, "ai.onnx") ? "" : domain;
    node->name = im_wire_find(message, NODE_NAME).bytes;
    node->owner = here->owner;
    node->branch = here->branch;
    if (!read_operands(reader, here, message, NODE_INPUT, &node->inputs, &node->input_count)
        || !read_operands(reader, here, message, NODE_OUTPUT, &node->outputs, &node->output_count)
        || !read_attributes(reader, here, message, NODE_ATTRIBUTE, node)) {
        return false;
    }
    const im_bytes *function = function_of(reader, here, node, message);
    if (function) {
        return inline_call(reader, here, node, *function);
    }
    if (node->attributes && node->attribute_count
        && im_onnx_op_in(node, "Constant ConstantOfShape")) {
        read_literal(reader, node);
    }
    bool ok = read_subgraphs(reader, here, node);
    add_node(reader, node);
    return ok;
}

static bool read_initializer(im_onnx_reader *reader, scope *here, const im_field *field)
{
    im_bytes name = {0};
    const im_onnx_constant *constant =
        im_onnx_read_constant(reader, field->bytes, field->number == GRAPH_SPARSE, &name);
    im_onnx_value *value = value_named(reader, here, name, true);
    if (!constant || !value) {
        return damaged(reader);
    }
    value->constant = constant;
    reader->graph->parameter_count += constant->count;
    return true;
}

static bool read_declaration(im_onnx_reader *reader, scope *here, const im_field *field)
{
    im_bytes type = im_wire_find(field->bytes, VALUE_TYPE).bytes;
    im_onnx_value *value = value_named(reader, here, im_wire_find(field->bytes, VALUE_NAME).bytes,
                                       field->number == GRAPH_INPUT);
    if (!value) {
        return field->number == GRAPH_VALUE || here->call || damaged(reader);
    }
    if (field->number == GRAPH_INPUT || !value->type.size) {
        value->type = type;
    }
    if (field->number == GRAPH_INPUT) {
        *IM_PUSH(here->inputs, here->input_count) = value;
    } else if (field->number == GRAPH_OUTPUT) {
        *IM_PUSH(here->outputs, here->output_count) = value;
    }
    return true;
}

/* Reads what the nodes start from, and lists the nodes and what is declared of their results, so
 * that the weights are stepped over only once. */
static bool read_sources(im_onnx_reader *reader, scope *here, im_bytes message)
{
    im_wire wire = {.rest = message};
    bool ok = true;
    for (im_field field; ok && im_wire_next(&wire, &field);) {
        if (field.number == GRAPH_INITIALIZER || field.number == GRAPH_SPARSE) {
            ok = im_onnx_count(reader, 1) && read_initializer(reader, here, &field);
        } else if (field.number == GRAPH_INPUT) {
            ok = im_onnx_count(reader, 1) && read_declaration(reader, here, &field);
        } else {
            ok = im_onnx_count(reader, 1);
            *IM_PUSH(here->rest, here->rest_count) = field;
            im_onnx_pass(reader, field.bytes.size);
        }
    }
    return ok && (!wire.broken || damaged(reader));
}

static bool read_graph(im_onnx_reader *reader, scope *here, im_bytes message)
{
    if (here->depth > IM_ONNX_MAX_NESTING && !here->call) {
        return im_fail(reader->err, "subgraphs nest over %d deep, the limit", IM_ONNX_MAX_NESTING);
    }
    if (here->depth > IM_ONNX_MAX_NESTING) {
        return true;
    }
    bool ok = read_sources(reader, here, message);
    if (here->owner) {
        join_inputs(reader, here);
    }
    for (size_t i = 0; ok && i < here->rest_count; i++) {
        ok = here->rest[i].number != GRAPH_NODE || read_node(reader, here, here->rest[i].bytes);
    }
    for (size_t i = 0; ok && i < here->rest_count; i++) {
        const im_field *field = &here->rest[i];
        ok = (field->number != GRAPH_OUTPUT && field->number != GRAPH_VALUE)
          || read_declaration(reader, here, field);
    }
    return ok;
}

static void list_ports(im_onnx_graph *graph, const scope *top)
{
    for (size_t i = 0; i < top->input_count; i++) {
        if (top->inputs[i]->constant) {
            *IM_PUSH(graph->defaults, graph->default_count) = top->inputs[i];
        } else {
            *IM_PUSH(graph->inputs, graph->input_count) = top->inputs[i];
            top->inputs[i]->input_number = graph->input_count;
        }
    }
    for (size_t i = 0; i < top->output_count; i++) {
        top->outputs[i]->is_output = true;
        *IM_PUSH(graph->outputs, graph->output_count) = top->outputs[i];
    }
}

bool im_onnx_graph_read(im_bytes bytes, bool mapped, im_onnx_graph *graph, im_error *err)
{
    im_onnx_reader reader = {graph, mapped ? bytes : (im_bytes){0}, .functions = json_object(),
                             .err = err};
    scope top = {.names = json_object()};
    im_bytes message = {0};
    *graph = (im_onnx_graph){
        .opsets = json_object(), .externals = json_object(), .metadata = json_object()};
    bool ok = im_onnx_read_header(&reader, bytes, &message) && read_graph(&reader, &top, message);
    list_ports(graph, &top);
    close_scope(&top);
    json_decref(reader.functions);
    free(reader.bodies);
    return ok;
}
