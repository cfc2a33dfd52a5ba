/* Named values that models take and give: dense tensors, sequences, maps and absent values. */
#pragma once

#include "base/buffer.h"
#include "format/tensor/dtype.h"

enum {
    IM_MAX_RANK = 12
};

typedef struct {
    size_t rank;
    int64_t dims[IM_MAX_RANK];
} im_shape;

typedef enum {
    IM_VALUE_TENSOR,
    IM_VALUE_SEQUENCE, /* of `items`; has a dtype but no shape or data */
    IM_VALUE_NONE,     /* an optional left empty, or an output of a kind that we cannot read */
    IM_VALUE_MAP,      /* as a sequence of two vectors: its keys, then its values */
} im_value_kind;

typedef struct im_tensor {
    char *name;
    im_value_kind kind;
    im_dtype dtype;
    im_shape shape;
    void *data; /* row-major; strings lie end to end, each followed by a NUL */
    size_t bytes;
    struct im_tensor *items;
    size_t item_count;
    bool borrowed; /* name and data belong to someone else; `items` is always our own */
} im_tensor;

/* The inputs or outputs of one call. Append with IM_PUSH(set.items, set.count). */
typedef struct {
    im_tensor *items;
    size_t count;
} im_tensors;

/* False when a dimension is negative or the size overflows. */
bool im_shape_bytes(const im_shape *shape, im_dtype dtype, size_t *bytes);
/* For a shape that im_shape_bytes accepts. */
size_t im_shape_count(const im_shape *shape);
bool im_shape_equal(const im_shape *a, const im_shape *b);
/* As in [1,3,224,224], with ? for a negative dimension. */
void im_shape_print(im_buffer *out, const im_shape *shape);

/* A tensor of zeros, or of empty strings. */
bool im_tensor_create(im_tensor *tensor, const char *name, im_dtype dtype, const im_shape *shape,
                      im_error *err);
/* A deep copy that borrows nothing. */
bool im_tensor_copy(im_tensor *copy, const im_tensor *tensor, im_error *err);
void im_tensor_free(im_tensor *tensor);

im_tensor *im_tensors_find(const im_tensors *tensors, const char *name);
void im_tensors_free(im_tensors *tensors);
