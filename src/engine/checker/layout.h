/* Where the tensors of one call lie in the two areas of memory that a worker shares: one for the
 * inputs, which it can only read, and one for the outputs. A guard lies on each side of a tensor.
 */
#pragma once

#include "base/json.h"
#include "format/tensor/tensor.h"

enum {
    IM_MOST_OPERANDS = 10,
    IM_MOST_DIMENSIONS = 6,
    IM_GUARD_BYTES = 16384,
    /* A worker's descriptors for the areas. */
    IM_INPUTS_DESCRIPTOR = 4,
    IM_OUTPUTS_DESCRIPTOR = 5,
};

/* The start of the outputs' area, where a worker leaves addresses of its own. Nothing here can be
 * trusted. */
typedef struct {
    uint64_t fault; /* the access that killed it */
    uint64_t inputs;
    uint64_t outputs;
    uint64_t results[IM_MOST_OPERANDS]; /* where each output really is, by operand */
} im_mailbox;

typedef struct {
    char name[64];
    im_dtype dtype;
    im_shape shape;
    double low; /* an input is drawn from [low, high) */
    double high;
    size_t offset;
    size_t bytes;
} im_operand;

typedef struct {
    im_operand operands[IM_MOST_OPERANDS]; /* the inputs, then the outputs */
    size_t input_count;
    size_t count;
    im_shape size; /* the value of each dimension */
    size_t work_items;
    size_t input_bytes; /* of the areas */
    size_t output_bytes;
} im_layout;

/* Sets the offsets and the sizes in bytes, from the types and shapes. */
bool im_layout_arrange(im_layout *layout, im_error *err);

json_t *im_layout_to_json(const im_layout *layout);
/* For what im_layout_to_json made. */
bool im_layout_from_json(const json_t *json, im_layout *layout, im_error *err);

/* As in 4096x1024. The caller frees it. */
char *im_size_text(const im_shape *size);
