/* What the user asked for, matched to one model's inputs and checked against them. */
#pragma once

#include "format/tensor/request.h"
#include "inputs/hints.h"

/* A tensor from a file or from the caller. There is none while `source` is NULL. */
typedef struct {
    im_tensor tensor;
    char *source;
} im_data;

/* What holds for one input in every set. */
typedef struct {
    bool has_shape;
    im_shape shape;
    bool has_fill;
    im_fill fill;
    im_data file;
    const char *shape_reason; /* NULL where it is the user who asked */
    const char *fill_reason;
} im_wish;

typedef struct {
    const im_input_request *request;
    im_hints hints;
    const im_signature *signature;
    im_signature implied;
    im_port *ports; /* the signature's, whose text they borrow, with every type settled */
    size_t count;
    json_t *places; /* an input's name -> its position */
    im_wish *wishes;
    im_data **sets; /* each has a place for every input */
    size_t set_count;
    json_t *unused; /* each part of the request that this model had no use for -> why */
} im_given;

/* Frees the last set. */
void im_given_drop_set(im_given *given);
void im_given_free(im_given *given);

/* NULL when the input is ours to make. */
const im_data *im_given_data(const im_given *given, size_t set, size_t input);

/* Whether the user gave the input its elements, in any form. */
bool im_given_has_values(const im_given *given, size_t input);

/* Whether the name is all digits. */
bool im_given_parse_position(const char *name, size_t *position);
/* By name, or else by position. */
bool im_given_find(const im_given *given, const char *name, size_t *input);
/* Notes that `flag` names an input that this model lacks. */
void im_given_pass_over(im_given *given, const char *flag, const char *name);
/* Notes the dimensions of the request that this model lacks. */
void im_given_check_dims(im_given *given);
bool im_given_check_shape(const im_port *port, const im_shape *shape, const char *source,
                          im_error *err);
