#include "format/tensor/proto.h"

#include "base/file.h"
#include "base/str.h"
#include "format/protobuf/wire.h"

#include <string.h>

enum {
    TENSOR_DIMS = 1,
    TENSOR_TYPE = 2,
    TENSOR_FLOATS = 4,
    TENSOR_INT32S = 5,
    TENSOR_STRINGS = 6,
    TENSOR_INT64S = 7,
    TENSOR_NAME = 8,
    TENSOR_RAW = 9,
    TENSOR_DOUBLES = 10,
    TENSOR_UINT64S = 11,
    TENSOR_LOCATION = 14,
};

/* SequenceProto and OptionalProto number their fields alike. */
enum {
    HOLDER_NAME = 1,
    HOLDER_KIND = 2,
    HOLDER_TENSOR = 3,
    HOLDER_SEQUENCE = 5,
    HOLDS_TENSORS = 1,
};

static bool read_dims(im_bytes message, im_shape *shape)
{
    im_wire_list list = im_wire_list_of(message, TENSOR_DIMS, IM_WIRE_VARINT);
    for (uint64_t size = 0; im_wire_list_next(&list, &size);) {
        if (shape->rank == IM_MAX_RANK) {
            return false;
        }
        shape->dims[shape->rank++] = (int64_t)size;
    }
    return true;
}

bool im_proto_describe(im_bytes message, im_proto_tensor *proto)
{
    im_wire wire = {.rest = message};
    *proto = (im_proto_tensor){.message = message};
    for (im_field field; im_wire_next(&wire, &field);) {
        if (field.number == TENSOR_TYPE) {
            proto->dtype = field.integer < IM_DTYPE_COUNT ? field.integer : IM_DTYPE_UNKNOWN;
        } else if (field.number == TENSOR_NAME) {
            proto->name = field.bytes;
        } else if (field.number == TENSOR_RAW) {
            proto->raw = field.bytes;
        } else if (field.number == TENSOR_LOCATION) {
            proto->external = field.integer == 1;
        }
    }
    return !wire.broken && read_dims(message, &proto->shape)
        && im_shape_bytes(&proto->shape, IM_UINT8, &proto->count)
        && im_shape_bytes(&proto->shape, proto->dtype, &proto->bytes);
}

static im_wire_list typed_elements(const im_proto_tensor *proto)
{
    switch (proto->dtype) {
    case IM_FLOAT32:
    case IM_COMPLEX64: return im_wire_list_of(proto->message, TENSOR_FLOATS, IM_WIRE_FIXED32);
    case IM_FLOAT64:
    case IM_COMPLEX128: return im_wire_list_of(proto->message, TENSOR_DOUBLES, IM_WIRE_FIXED64);
    case IM_INT64: return im_wire_list_of(proto->message, TENSOR_INT64S, IM_WIRE_VARINT);
    case IM_UINT32:
    case IM_UINT64: return im_wire_list_of(proto->message, TENSOR_UINT64S, IM_WIRE_VARINT);
    default: return im_wire_list_of(proto->message, TENSOR_INT32S, IM_WIRE_VARINT);
    }
}

/* An entry holds an element, half of a complex one, or a byte of packed ones. */
static bool copy_typed(const im_proto_tensor *proto, im_tensor *tensor)
{
    bool complex = proto->dtype == IM_COMPLEX64 || proto->dtype == IM_COMPLEX128;
    size_t width = IM_MAX(im_dtype_bits(proto->dtype) / (complex ? 16 : 8), 1);
    im_wire_list list = typed_elements(proto);
    size_t at = 0;
    for (uint64_t bits = 0; im_wire_list_next(&list, &bits); at += width) {
        if (at == tensor->bytes) {
            return false;
        }
        memcpy((char *)tensor->data + at, &bits, width);
    }
    return at == tensor->bytes;
}

static bool copy_strings(const im_proto_tensor *proto, im_tensor *tensor)
{
    im_wire wire = {.rest = proto->message};
    im_buffer text = {0};
    size_t count = 0;
    for (im_field field; im_wire_seek(&wire, TENSOR_STRINGS, &field); count++) {
        if (field.bytes.size) {
            const char *string = (const char *)field.bytes.data;
            im_buffer_add(&text, string, strnlen(string, field.bytes.size));
        }
        im_buffer_putc(&text, '\0');
    }
    free(tensor->data);
    tensor->bytes = text.size;
    tensor->data = im_buffer_take(&text);
    return count == proto->count;
}

static bool copy_elements(const im_proto_tensor *proto, im_tensor *tensor)
{
    if (proto->dtype == IM_STRING) {
        return copy_strings(proto, tensor);
    }
    if (!proto->raw.data) {
        return copy_typed(proto, tensor);
    }
    return proto->raw.size == tensor->bytes && memcpy(tensor->data, proto->raw.data, tensor->bytes);
}

static char *copy_name(im_bytes name)
{
    return im_str_copy_n(name.size ? (const char *)name.data : "", name.size);
}

bool im_proto_decode(const im_proto_tensor *proto, im_tensor *tensor, im_error *err)
{
    if (proto->dtype == IM_DTYPE_UNKNOWN) {
        return im_fail(err, "it is not a TensorProto of a known type");
    }
    if (proto->external) {
        return im_fail(err, "its data lies in another file; save it with the data inside");
    }
    /* No entry stands for more than 8 bytes, which bounds what a short file can make us allocate.
     */
    if (proto->bytes / 8 <= proto->message.size) {
        if (!im_tensor_create(tensor, NULL, proto->dtype, &proto->shape, err)) {
            return false;
        }
        tensor->name = copy_name(proto->name);
        if (copy_elements(proto, tensor)) {
            return true;
        }
        im_tensor_free(tensor);
    }
    return im_fail(err, "it does not hold the %zu elements of its shape; save it again",
                   proto->count);
}

static bool parse_tensor(im_bytes message, im_tensor *tensor, im_error *err)
{
    im_proto_tensor proto;
    return im_proto_describe(message, &proto)
             ? im_proto_decode(&proto, tensor, err)
             : im_fail(err, "it is cut short, or is not a TensorProto");
}

static bool parse_sequence(im_bytes message, im_tensor *value, im_error *err)
{
    im_wire wire = {.rest = message};
    value->kind = IM_VALUE_SEQUENCE;
    for (im_field field; im_wire_seek(&wire, HOLDER_TENSOR, &field);) {
        im_tensor *item = IM_PUSH(value->items, value->item_count);
        if (!parse_tensor(field.bytes, item, err)) {
            return false;
        }
        value->dtype = item->dtype;
    }
    return !wire.broken || im_fail(err, "it is cut short, or is not a SequenceProto");
}

/* Only a tensor has elements of its own. */
static bool is_tensor(im_bytes message)
{
    im_proto_tensor proto;
    return im_proto_describe(message, &proto) && (proto.raw.data || proto.name.data)
        && !im_wire_find(message, HOLDER_TENSOR).number;
}

static bool parse_value(im_bytes message, const im_port *port, im_tensor *value, im_error *err)
{
    if (is_tensor(message) || (port->kind == IM_VALUE_TENSOR && !port->optional)) {
        return parse_tensor(message, value, err);
    }
    im_field tensor = im_wire_find(message, HOLDER_TENSOR);
    im_field sequence = im_wire_find(message, HOLDER_SEQUENCE);
    value->dtype = port->dtype;
    if (port->optional && !tensor.number && !sequence.number) {
        value->kind = IM_VALUE_NONE;
        return true;
    }
    return port->kind != IM_VALUE_TENSOR
             ? parse_sequence(sequence.number ? sequence.bytes : message, value, err)
             : parse_tensor(tensor.bytes, value, err);
}

bool im_proto_parse(im_bytes message, const im_port *port, im_tensor *value, im_error *err)
{
    *value = (im_tensor){0};
    if (!parse_value(message, port, value, err)) {
        im_tensor_free(value);
        return false;
    }
    return true;
}

bool im_proto_load(const char *path, const im_port *port, im_tensor *value, im_error *err)
{
    im_file file = {0};
    bool ok = im_file_map(path, &file, err)
           && (im_proto_parse(file.bytes, port, value, err) || im_error_context(err, "%s", path));
    im_file_unmap(&file);
    return ok;
}

static void add_tensor(im_buffer *out, const im_tensor *tensor)
{
    const char *name = tensor->name ? tensor->name : "";
    for (size_t i = 0; i < tensor->shape.rank; i++) {
        im_wire_add_integer(out, TENSOR_DIMS, (uint64_t)tensor->shape.dims[i]);
    }
    im_wire_add_integer(out, TENSOR_TYPE, tensor->dtype);
    im_wire_add_bytes(out, TENSOR_NAME, name, strlen(name));
    if (tensor->dtype != IM_STRING) {
        im_wire_add_bytes(out, TENSOR_RAW, tensor->data, tensor->bytes);
        return;
    }
    const char *text = tensor->data;
    for (size_t at = 0; at < tensor->bytes; at += strlen(text + at) + 1) {
        im_wire_add_bytes(out, TENSOR_STRINGS, text + at, strlen(text + at));
    }
}

bool im_proto_save(const char *path, const im_tensor *value, im_error *err)
{
    im_buffer out = {0};
    if (value->kind == IM_VALUE_TENSOR) {
        add_tensor(&out, value);
    } else {
        im_wire_add_bytes(&out, HOLDER_NAME, value->name, strlen(value->name));
        im_wire_add_integer(&out, HOLDER_KIND, HOLDS_TENSORS);
    }
    for (size_t i = 0; i < value->item_count; i++) {
        im_buffer item = {0};
        add_tensor(&item, &value->items[i]);
        im_wire_add_bytes(&out, HOLDER_TENSOR, item.data, item.size);
        im_buffer_free(&item);
    }
    bool ok = im_file_write(path, im_buffer_bytes(&out), err);
    im_buffer_free(&out);
    return ok;
}
