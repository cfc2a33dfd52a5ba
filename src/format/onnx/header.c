#include "format/onnx/header.h"

#include "base/str.h"

enum {
    MODEL_VERSION = 1,
    MODEL_PRODUCER = 2,
    MODEL_PRODUCER_VERSION = 3,
    MODEL_GRAPH = 7,
    MODEL_OPSET = 8,
    MODEL_METADATA = 14,
    MODEL_FUNCTION = 25,
    ENTRY_KEY = 1,
    ENTRY_VALUE = 2,
    SHORT_ENTRY_BYTES = 200,
    OPSET_DOMAIN = 1,
    OPSET_VERSION = 2,
    FUNCTION_NAME = 1,
    FUNCTION_DOMAIN = 10,
    FUNCTION_OVERLOAD = 13,
};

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

static void read_metadata(im_onnx_reader *reader, im_bytes entry)
{
    if (entry.size <= SHORT_ENTRY_BYTES) {
        im_json_set_text(reader->graph->metadata,
                         im_onnx_keep_text(reader, im_wire_find(entry, ENTRY_KEY).bytes),
                         im_onnx_keep_text(reader, im_wire_find(entry, ENTRY_VALUE).bytes));
    }
}

bool im_onnx_read_header(im_onnx_reader *reader, im_bytes bytes, im_bytes *graph)
{
    im_wire wire = {.rest = bytes};
    const char *producer = "";
    const char *version = "";
    for (im_field field; im_wire_next(&wire, &field) && im_onnx_count(reader, 1);) {
        switch (field.number) {
        case MODEL_PRODUCER: producer = im_onnx_keep_text(reader, field.bytes); break;
        case MODEL_PRODUCER_VERSION: version = im_onnx_keep_text(reader, field.bytes); break;
        case MODEL_GRAPH: *graph = field.bytes; break;
        case MODEL_OPSET: read_opset(reader, field.bytes); break;
        case MODEL_METADATA: read_metadata(reader, field.bytes); break;
        case MODEL_FUNCTION: read_function(reader, field.bytes); break;
        default: break;
        }
    }
    reader->graph->producer = im_str_format("%s%s%s", producer, *version ? " " : "", version);
    *IM_PUSH(reader->graph->blocks, reader->graph->block_count) = reader->graph->producer;
    return im_onnx_count(reader, 0)
        && ((!wire.broken && graph->data)
            || im_fail(reader->err, "the model is cut short; export or download it again"));
}

bool im_onnx_is_model(im_bytes bytes)
{
    im_wire wire = {.rest = bytes};
    im_field start[2] = {0};
    bool has_graph = false;
    size_t count = 0;
    for (im_field field = {0}; !wire.broken && wire.rest.size; count++) {
        im_wire_next(&wire, &field);
        has_graph |= field.number == MODEL_GRAPH && field.type == IM_WIRE_BYTES;
        if (count < IM_COUNT(start)) {
            start[count] = field;
        }
    }
    return !wire.broken ? has_graph
                        : start[0].number == MODEL_VERSION && start[0].type == IM_WIRE_VARINT
                              && start[1].number > MODEL_VERSION && start[1].number <= MODEL_OPSET;
}
