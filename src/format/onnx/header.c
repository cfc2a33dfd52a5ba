#include "format/onnx/reader.h"

#include "base/str.h"

enum {
    MODEL_VERSION = 1,
    MODEL_PRODUCER = 2,
    MODEL_PRODUCER_VERSION = 3,
    MODEL_GRAPH = 7,
    MODEL_OPSET = 8,
    MODEL_FUNCTION = 25,
    OPSET_DOMAIN = 1,
    OPSET_VERSION = 2,
    FUNCTION_NAME = 1,
    FUNCTION_DOMAIN = 10,
    FUNCTION_OVERLOAD = 13,
};

bool im_onnx_count(im_onnx_reader *reader, size_t count)
{
    reader->part_count += count;
    return reader->part_count <= IM_ONNX_MAX_PARTS
        || im_fail(reader->err, "the graph has over %d nodes, attributes and values, the limit",
                   IM_ONNX_MAX_PARTS);
}

char *im_onnx_function_key(im_onnx_reader *reader, const char *domain, const char *name,
                           im_bytes overload)
{
    return im_str_format("%s:%s:%s", domain, name, im_onnx_keep_text(reader, overload));
}

static void read_function(im_onnx_reader *reader, im_bytes body)
{
    char *key = im_onnx_function_key(
        reader, im_onnx_keep_text(reader, im_wire_find(body, FUNCTION_DOMAIN).bytes),
        im_onnx_keep_text(reader, im_wire_find(body, FUNCTION_NAME).bytes),
        im_wire_find(body, FUNCTION_OVERLOAD).bytes);
    json_object_set_new_nocheck(reader->functions, key,
                                json_integer((json_int_t)reader->body_count));
    *IM_PUSH(reader->bodies, reader->body_count) = body;
    free(key);
}

static void read_opset(im_onnx_reader *reader, im_bytes opset)
{
    const char *domain = im_onnx_keep_text(reader, im_wire_find(opset, OPSET_DOMAIN).bytes);
    json_object_set_new(reader->graph->opsets, *domain ? domain : "ai.onnx",
                        json_integer((json_int_t)im_wire_find(opset, OPSET_VERSION).integer));
}

bool im_onnx_read_header(im_onnx_reader *reader, im_bytes bytes, im_bytes *graph)
{
    im_wire wire = {.rest = bytes};
    im_field first = {0};
    const char *producer = "";
    const char *version = "";
    for (im_field field; im_wire_next(&wire, &field) && im_onnx_count(reader, 1);) {
        first = first.number ? first : field;
        switch (field.number) {
        case MODEL_PRODUCER: producer = im_onnx_keep_text(reader, field.bytes); break;
        case MODEL_PRODUCER_VERSION: version = im_onnx_keep_text(reader, field.bytes); break;
        case MODEL_GRAPH: *graph = field.bytes; break;
        case MODEL_OPSET: read_opset(reader, field.bytes); break;
        case MODEL_FUNCTION: read_function(reader, field.bytes); break;
        default: break;
        }
    }
    reader->graph->producer = im_str_format("%s%s%s", producer, *version ? " " : "", version);
    *IM_PUSH(reader->graph->blocks, reader->graph->block_count) = reader->graph->producer;
    if (!wire.broken && graph->data) {
        return im_onnx_count(reader, 0);
    }
    return wire.broken && first.number == MODEL_VERSION && first.type == IM_WIRE_VARINT
             ? im_fail(reader->err, "the model is cut short; export or download it again")
             : im_fail(reader->err, "%s not an ONNX model",
                       bytes.size ? "this is" : "it is empty,");
}
