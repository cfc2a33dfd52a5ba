/* The protocol buffer wire format: walks a message's fields in place, and writes new ones. */
#pragma once

#include "base/buffer.h"

typedef enum {
    IM_WIRE_VARINT = 0,
    IM_WIRE_FIXED64 = 1,
    IM_WIRE_BYTES = 2,
    IM_WIRE_FIXED32 = 5,
} im_wire_type;

typedef struct {
    uint32_t number; /* 0 for no field */
    im_wire_type type;
    uint64_t integer; /* the bits of a varint or a fixed-width field */
    im_bytes bytes;
} im_field;

/* Start it as {.rest = message}. */
typedef struct {
    im_bytes rest;
    bool broken;
} im_wire;

/* False at the end, and at a field that is malformed or cut short, which sets `broken`. */
bool im_wire_next(im_wire *wire, im_field *field);
/* The next field that has this number. */
bool im_wire_seek(im_wire *wire, uint32_t number, im_field *field);
/* The last field that has this number, as that is the one which counts. */
im_field im_wire_find(im_bytes message, uint32_t number);

/* Walks a repeated number field, packed or not. */
typedef struct {
    im_wire wire;
    im_wire packed;
    uint32_t number;
    im_wire_type type;
} im_wire_list;

im_wire_list im_wire_list_of(im_bytes message, uint32_t number, im_wire_type type);
bool im_wire_list_next(im_wire_list *list, uint64_t *bits);

void im_wire_add_integer(im_buffer *out, uint32_t number, uint64_t value);
void im_wire_add_bytes(im_buffer *out, uint32_t number, const void *data, size_t size);
