#include "format/onnx/weights.h"

#include "base/str.h"

#include <string.h>

enum {
    ATTRIBUTE_NAME = 1,
    ATTRIBUTE_FLOAT = 2,
    ATTRIBUTE_INTEGER = 3,
    ATTRIBUTE_TEXT = 4,
    ATTRIBUTE_TENSOR = 5,
    ATTRIBUTE_FLOATS = 7,
    ATTRIBUTE_INTEGERS = 8,
    ATTRIBUTE_SPARSE = 22,
    TENSOR_FLOATS = 4,
    TENSOR_EXTERNAL = 13,
    SPARSE_VALUES = 1,
    SPARSE_DIMS = 3,
    ENTRY_KEY = 1,
    ENTRY_VALUE = 2,
};

static uint64_t parse_size(const char *text)
{
    uint64_t size = strtoull(text, NULL, 10);
    return IM_MIN(size, (uint64_t)INT64_MAX / 2);
}

static void note_external(im_onnx_reader *reader, const im_proto_tensor *proto)
{
    im_wire wire = {.rest = proto->message};
    const char *location = "";
    uint64_t offset = 0;
    uint64_t length = IM_MIN(proto->bytes, (uint64_t)INT64_MAX / 2);
    for (im_field entry; im_wire_seek(&wire, TENSOR_EXTERNAL, &entry);) {
        const char *key = im_onnx_keep_text(reader, im_wire_find(entry.bytes, ENTRY_KEY).bytes);
        const char *value = im_onnx_keep_text(reader, im_wire_find(entry.bytes, ENTRY_VALUE).bytes);
        location = im_str_equal(key, "location") ? value : location;
        offset = im_str_equal(key, "offset") ? parse_size(value) : offset;
        length = im_str_equal(key, "length") ? parse_size(value) : length;
    }
    json_int_t end =
        IM_MAX((json_int_t)(offset + length), im_json_int(reader->graph->externals, location, 0));
    json_object_set_new_nocheck(reader->graph->externals, location, json_integer(end));
}

static const double *read_numbers(im_onnx_reader *reader, const im_proto_tensor *proto)
{
    im_tensor tensor = {0};
    if (proto->count > IM_ONNX_MAX_NUMBERS || proto->dtype == IM_STRING || proto->external
        || !im_proto_decode(proto, &tensor, reader->err)) {
        return NULL;
    }
    double *numbers = im_onnx_keep(reader, proto->count, sizeof *numbers);
    for (size_t i = 0; i < proto->count; i++) {
        numbers[i] = im_dtype_get(tensor.dtype, tensor.data, i);
    }
    im_tensor_free(&tensor);
    return numbers;
}

im_onnx_constant *im_onnx_read_constant(im_onnx_reader *reader, im_bytes message, bool sparse,
                                        im_bytes *name)
{
    im_proto_tensor proto;
    if (!im_proto_describe(sparse ? im_wire_find(message, SPARSE_VALUES).bytes : message, &proto)) {
        return NULL;
    }
    im_onnx_constant *constant = im_onnx_keep(reader, 1, sizeof *constant);
    *constant = (im_onnx_constant){.dtype = proto.dtype, .count = proto.count, .raw = proto.raw};
    *name = proto.name;
    if (!proto.raw.data && proto.dtype == IM_FLOAT32) {
        constant->raw = im_wire_find(proto.message, TENSOR_FLOATS).bytes;
    }
    if (proto.external) {
        note_external(reader, &proto);
    }
    if (sparse) {
        im_wire_list dims = im_wire_list_of(message, SPARSE_DIMS, IM_WIRE_VARINT);
        im_shape *shape = &constant->shape;
        for (uint64_t size = 0; shape->rank < IM_MAX_RANK && im_wire_list_next(&dims, &size);) {
            shape->dims[shape->rank++] = (int64_t)size;
        }
    } else {
        constant->shape = proto.shape;
        constant->numbers = read_numbers(reader, &proto);
    }
    im_onnx_pass(reader, message.size);
    return constant;
}

static size_t read_list(im_bytes message, uint32_t number, double *numbers)
{
    bool real = number == ATTRIBUTE_FLOAT || number == ATTRIBUTE_FLOATS;
    im_wire_list list = im_wire_list_of(message, number, real ? IM_WIRE_FIXED32 : IM_WIRE_VARINT);
    size_t count = 0;
    for (uint64_t bits = 0; count < IM_ONNX_MAX_NUMBERS && im_wire_list_next(&list, &bits);) {
        numbers[count++] = im_dtype_get(real ? IM_FLOAT32 : IM_INT64, &bits, 0);
    }
    return count;
}

void im_onnx_read_attribute(im_onnx_reader *reader, im_bytes message, im_onnx_attribute *attribute)
{
    im_wire wire = {.rest = message};
    im_bytes name = {0};
    uint32_t list = 0;
    *attribute = (im_onnx_attribute){.message = message};
    for (im_field field; im_wire_next(&wire, &field);) {
        switch (field.number) {
        case ATTRIBUTE_NAME: name = field.bytes; break;
        case ATTRIBUTE_TEXT: attribute->text = field.bytes; break;
        case ATTRIBUTE_FLOAT:
        case ATTRIBUTE_FLOATS:
        case ATTRIBUTE_INTEGER:
        case ATTRIBUTE_INTEGERS: list = field.number; break;
        default: break;
        }
    }
    attribute->name = im_onnx_keep_text(reader, name);
    if (list) {
        double numbers[IM_ONNX_MAX_NUMBERS];
        attribute->count = read_list(message, list, numbers);
        attribute->numbers = memcpy(im_onnx_keep(reader, attribute->count, sizeof *numbers),
                                    numbers, attribute->count * sizeof *numbers);
    }
}

im_onnx_constant *im_onnx_read_literal(im_onnx_reader *reader, const im_onnx_attribute *attribute)
{
    im_field dense = im_wire_find(attribute->message, ATTRIBUTE_TENSOR);
    im_field sparse = im_wire_find(attribute->message, ATTRIBUTE_SPARSE);
    im_bytes name = {0};
    if (dense.number || sparse.number) {
        return im_onnx_read_constant(reader, dense.number ? dense.bytes : sparse.bytes,
                                     !dense.number, &name);
    }
    if (!attribute->numbers || attribute->count == IM_ONNX_MAX_NUMBERS) {
        return NULL;
    }
    im_onnx_constant *constant = im_onnx_keep(reader, 1, sizeof *constant);
    *constant = (im_onnx_constant){
        .dtype = im_str_starts(attribute->name, "value_int") ? IM_INT64 : IM_FLOAT32,
        .shape = {im_str_ends(attribute->name, "s") || attribute->count != 1,
                  {(int64_t)attribute->count}},
        .numbers = attribute->numbers,
        .count = attribute->count,
    };
    return constant;
}
