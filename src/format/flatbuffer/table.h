/* Reads FlatBuffers. Whatever would lie outside the bytes reads as absent, and marks them as
 * damaged, so a reader checks once, at its end. */
#pragma once

#include "base/memory.h"

typedef struct {
    im_bytes bytes;
    bool damaged;
    size_t visited; /* items of vectors; tables can be shared, so this bounds the work */
} im_flatbuffer;

/* Both are absent at 0. A field is named by its position in the schema; a union takes two. */
typedef struct {
    im_flatbuffer *buffer;
    size_t at;
} im_flat_table;

typedef struct {
    im_flatbuffer *buffer;
    size_t at;
    size_t count;
} im_flat_vector;

bool im_flatbuffer_is(im_bytes bytes, const char identifier[static 4]);
im_flat_table im_flatbuffer_root(im_flatbuffer *buffer);

/* A signed number of 1, 2, 4 or 8 bytes; 0 if it is absent. */
int64_t im_flat_number(im_flat_table table, size_t field, size_t width);
im_flat_table im_flat_child(im_flat_table table, size_t field);
im_flat_vector im_flat_list(im_flat_table table, size_t field, size_t item_width);
/* The caller frees it. Empty if it is absent. */
char *im_flat_text(im_flat_table table, size_t field) IM_NEVER_NULL;

int64_t im_flat_number_at(im_flat_vector vector, size_t index, size_t width);
im_flat_table im_flat_child_at(im_flat_vector vector, size_t index);
