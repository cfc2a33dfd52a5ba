/* What is asked of a model's inputs, whether by flags, a manifest, a feed or the model's format. */
#pragma once

#include "format/tensor/signature.h"

typedef enum {
    IM_PART_SHAPE,
    IM_PART_FILE,  /* `text` is a tensor file's path */
    IM_PART_TYPED, /* `text` is as the user typed it; the input's type decides how it is read */
    IM_PART_LIST,  /* `numbers`, over and over */
    IM_PART_RANGE, /* from the first of `numbers` to the second */
} im_part_kind;

/* One input's shape, or its elements. */
typedef struct {
    im_part_kind kind;
    const char *input;  /* its name or position; NULL for the model's only one */
    const char *reason; /* a phrase that lasts, if it is not the user who asks */
    im_shape shape;
    const char *text;
    const double *numbers;
    size_t count;
    im_dtype dtype; /* what the numbers were written as, for an input that declares no type */
} im_request_part;

/* Zero asks for nothing. It owns its parts and `dims`, and borrows the rest. */
typedef struct {
    im_request_part *parts;
    size_t part_count;
    json_t *dims;        /* symbol -> size */
    const json_t *swept; /* symbol -> every size that the run gives it */
    const json_t *sets;  /* paths of whole sets of inputs */
    /* Sets that the caller made, such as real token ids, and the phrase that describes them. They
     * stand in place of `sets`; the inputs that they lack are made to fit them. */
    const im_tensors *supplied;
    size_t supplied_count;
    const char *supplied_source;
    int64_t batch_size; /* 0 unless the user gave one; it also replaces the batch of a shape */
    uint64_t seed;
    uint64_t max_bytes; /* inputs larger than this are refused before they are allocated */
    /* A name that this model lacks is passed over, as another model of the group may have it. */
    bool shared;
} im_input_request;

/* Copies the part. */
void im_request_add(im_input_request *request, im_request_part part);
/* From an object of input -> array of sizes. */
void im_request_add_shapes(im_input_request *request, const json_t *shapes);
/* From the user's [NAME=]FILE|VALUE. Names may hold "=", and so may values: the longest name in the
 * signature wins, if there is one. */
void im_request_add_typed(im_input_request *request, const im_signature *signature,
                          const char *typed);
/* Asks for one number throughout an input, unless its elements are asked for already. */
void im_request_default(im_input_request *request, const im_signature *signature, size_t input,
                        double number, const char *reason);

/* What is asked of the signature's input, or NULL. */
const im_request_part *im_request_shape(const im_input_request *request,
                                        const im_signature *signature, size_t input);
const im_request_part *im_request_elements(const im_input_request *request,
                                           const im_signature *signature, size_t input);
/* Whether a shape, a file or whole sets settle its sizes. */
bool im_request_sizes(const im_input_request *request, const im_signature *signature, size_t input);

void im_request_free(im_input_request *request);

/* By its ending: .npy, .npz or .pb. Takes NULL. */
bool im_names_tensor_file(const char *text);
