#include "format/protobuf/wire.h"

#include <string.h>

static bool take(im_wire *wire, uint64_t size, im_bytes *bytes)
{
    if (size > wire->rest.size) {
        return false;
    }
    *bytes = (im_bytes){wire->rest.data, size};
    wire->rest = (im_bytes){wire->rest.data + size, wire->rest.size - size};
    return true;
}

static bool take_number(im_wire *wire, im_wire_type type, uint64_t *value)
{
    im_bytes bytes = {0};
    *value = 0;
    if (type == IM_WIRE_FIXED32 || type == IM_WIRE_FIXED64) {
        return take(wire, type == IM_WIRE_FIXED32 ? 4 : 8, &bytes)
            && memcpy(value, bytes.data, bytes.size);
    }
    for (unsigned shift = 0; type == IM_WIRE_VARINT && shift < 64; shift += 7) {
        if (!take(wire, 1, &bytes)) {
            return false;
        }
        *value |= (uint64_t)(bytes.data[0] & 0x7F) << shift;
        if (bytes.data[0] < 0x80) {
            return true;
        }
    }
    return false;
}

bool im_wire_next(im_wire *wire, im_field *field)
{
    uint64_t tag = 0;
    uint64_t size = 0;
    if (wire->broken || wire->rest.size == 0) {
        return false;
    }
    bool ok = take_number(wire, IM_WIRE_VARINT, &tag) && tag >= 8 && tag <= UINT32_MAX;
    *field = (im_field){.number = (uint32_t)(tag >> 3), .type = (im_wire_type)(tag & 7)};
    if (field->type == IM_WIRE_BYTES) {
        ok = ok && take_number(wire, IM_WIRE_VARINT, &size) && take(wire, size, &field->bytes);
    } else {
        ok = ok && take_number(wire, field->type, &field->integer);
    }
    wire->broken = !ok;
    return ok;
}

bool im_wire_seek(im_wire *wire, uint32_t number, im_field *field)
{
    while (im_wire_next(wire, field)) {
        if (field->number == number) {
            return true;
        }
    }
    return false;
}

im_field im_wire_find(im_bytes message, uint32_t number)
{
    im_wire wire = {.rest = message};
    im_field last = {0};
    for (im_field field; im_wire_seek(&wire, number, &field);) {
        last = field;
    }
    return last;
}

im_wire_list im_wire_list_of(im_bytes message, uint32_t number, im_wire_type type)
{
    return (im_wire_list){.wire = {.rest = message}, .number = number, .type = type};
}

bool im_wire_list_next(im_wire_list *list, uint64_t *bits)
{
    while (list->packed.rest.size == 0) {
        im_field field;
        if (!im_wire_seek(&list->wire, list->number, &field)) {
            return false;
        }
        if (field.type != IM_WIRE_BYTES) {
            *bits = field.integer;
            return true;
        }
        list->packed.rest = field.bytes;
    }
    return take_number(&list->packed, list->type, bits);
}

static void add_varint(im_buffer *out, uint64_t value)
{
    for (; value >= 0x80; value >>= 7) {
        im_buffer_putc(out, (char)(value | 0x80));
    }
    im_buffer_putc(out, (char)value);
}

void im_wire_add_integer(im_buffer *out, uint32_t number, uint64_t value)
{
    add_varint(out, (uint64_t)number << 3 | IM_WIRE_VARINT);
    add_varint(out, value);
}

void im_wire_add_bytes(im_buffer *out, uint32_t number, const void *data, size_t size)
{
    add_varint(out, (uint64_t)number << 3 | IM_WIRE_BYTES);
    add_varint(out, size);
    im_buffer_add(out, data, size);
}
