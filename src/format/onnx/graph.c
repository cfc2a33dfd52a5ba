#include "format/onnx/graph.h"

#include "base/str.h"
#include "format/protobuf/wire.h"

#include <string.h>

enum {
    ATTRIBUTE_FLOATS = 7,
    ATTRIBUTE_INTEGERS = 8,
    ATTRIBUTE_STRINGS = 9,
    TYPE_TENSOR = 1,
    TYPE_SEQUENCE = 4,
    TYPE_MAP = 5,
    TYPE_OPTIONAL = 9,
    MAP_KEY = 1,
    MAP_VALUE = 2,
    TYPE_ELEMENT = 1,
    TYPE_SHAPE = 2,
    SHAPE_DIM = 1,
    DIM_VALUE = 1,
    DIM_SYMBOL = 2,
};

void im_onnx_graph_free(im_onnx_graph *graph)
{
    for (size_t i = 0; i < graph->block_count; i++) {
        free(graph->blocks[i]);
    }
    free(graph->blocks);
    free(graph->nodes);
    free(graph->values);
    free(graph->inputs);
    free(graph->outputs);
    free(graph->defaults);
    json_decref(graph->opsets);
    json_decref(graph->externals);
    json_decref(graph->metadata);
    *graph = (im_onnx_graph){0};
}

const im_onnx_value *im_onnx_input(const im_onnx_node *node, size_t position)
{
    return position < node->input_count ? node->inputs[position] : NULL;
}

const im_onnx_value *im_onnx_output(const im_onnx_node *node, size_t position)
{
    return position < node->output_count ? node->outputs[position] : NULL;
}

const im_onnx_attribute *im_onnx_attribute_named(const im_onnx_node *node, const char *name)
{
    for (size_t i = 0; i < node->attribute_count; i++) {
        if (im_str_equal(node->attributes[i].name, name)) {
            return &node->attributes[i];
        }
    }
    return NULL;
}

int64_t im_onnx_integer(const im_onnx_node *node, const char *name, size_t index, int64_t fallback)
{
    const im_onnx_attribute *attribute = im_onnx_attribute_named(node, name);
    double number = attribute && index < attribute->count ? attribute->numbers[index] : 0x1p63;
    /* No real attribute is wider than this, so that callers' sums and products cannot overflow. */
    return number > -0x1p31 && number < 0x1p31 ? (int64_t)number : fallback;
}

bool im_onnx_text_is(const im_onnx_node *node, const char *name, const char *text)
{
    const im_onnx_attribute *attribute = im_onnx_attribute_named(node, name);
    return attribute && attribute->text.data && attribute->text.size == strlen(text)
        && memcmp(attribute->text.data, text, attribute->text.size) == 0;
}

im_bytes im_onnx_string(const im_onnx_attribute *attribute, size_t index)
{
    im_wire wire = {.rest = attribute->message};
    for (im_field field; im_wire_seek(&wire, ATTRIBUTE_STRINGS, &field); index--) {
        if (index == 0) {
            return field.bytes;
        }
    }
    return (im_bytes){0};
}

im_onnx_totals im_onnx_totals_of(const im_onnx_node *node, const char *name)
{
    const im_onnx_attribute *attribute = im_onnx_attribute_named(node, name);
    im_onnx_totals totals = {0};
    for (int real = 0; attribute && real < 2; real++) {
        im_wire_list list =
            im_wire_list_of(attribute->message, real ? ATTRIBUTE_FLOATS : ATTRIBUTE_INTEGERS,
                            real ? IM_WIRE_FIXED32 : IM_WIRE_VARINT);
        for (uint64_t bits = 0; im_wire_list_next(&list, &bits); totals.count++) {
            double number = im_dtype_get(real ? IM_FLOAT32 : IM_INT64, &bits, 0);
            totals.sum += number;
            totals.greatest = IM_MAX(totals.greatest, number);
        }
    }
    return totals;
}

bool im_onnx_op_in(const im_onnx_node *node, const char *names)
{
    size_t length = strlen(node->op);
    for (const char *at = length ? strstr(names, node->op) : NULL; at;
         at = strstr(at + 1, node->op)) {
        if ((at == names || at[-1] == ' ') && (at[length] == ' ' || at[length] == '\0')) {
            return true;
        }
    }
    return false;
}

static bool read_shape(im_bytes message, bool named, im_port *port)
{
    im_wire wire = {.rest = message};
    for (im_field dim; im_wire_seek(&wire, SHAPE_DIM, &dim); port->shape.rank++) {
        if (port->shape.rank == IM_MAX_RANK) {
            return false;
        }
        im_field size = im_wire_find(dim.bytes, DIM_VALUE);
        im_bytes symbol = im_wire_find(dim.bytes, DIM_SYMBOL).bytes;
        port->shape.dims[port->shape.rank] = size.number ? IM_MAX((int64_t)size.integer, -1) : -1;
        if (named && !size.number && symbol.size) {
            port->symbols[port->shape.rank] = im_str_copy_n((const char *)symbol.data, symbol.size);
        }
    }
    return true;
}

/* Steps into a type that wraps another, if this is one. */
static bool unwrap(im_bytes *type, uint32_t wrapper)
{
    im_field field = im_wire_find(*type, wrapper);
    if (field.number) {
        *type = im_wire_find(field.bytes, TYPE_ELEMENT).bytes;
    }
    return field.number != 0;
}

static im_dtype dtype_in(im_bytes message, uint32_t number)
{
    uint64_t dtype = im_wire_find(message, number).integer;
    return dtype < IM_DTYPE_COUNT ? dtype : IM_DTYPE_UNKNOWN;
}

bool im_onnx_declared(const im_onnx_value *value, bool named, im_port *port)
{
    im_bytes type = value->type;
    *port = (im_port){0};
    if (named) {
        port->name = im_str_copy_n((const char *)value->name.data, value->name.size);
    }
    port->optional = unwrap(&type, TYPE_OPTIONAL);
    port->kind = unwrap(&type, TYPE_SEQUENCE) ? IM_VALUE_SEQUENCE : IM_VALUE_TENSOR;
    im_field map = port->kind == IM_VALUE_TENSOR ? im_wire_find(type, TYPE_MAP) : (im_field){0};
    im_bytes tensor =
        im_wire_find(map.number ? im_wire_find(map.bytes, MAP_VALUE).bytes : type, TYPE_TENSOR)
            .bytes;
    im_field shape = im_wire_find(tensor, TYPE_SHAPE);
    port->dtype = dtype_in(tensor, TYPE_ELEMENT);
    port->has_shape = shape.number || map.number;
    if (map.number) {
        port->kind = IM_VALUE_MAP;
        port->key_dtype = dtype_in(map.bytes, MAP_KEY);
        port->shape = (im_shape){1, {-1}};
        return true;
    }
    return read_shape(shape.bytes, named, port);
}
