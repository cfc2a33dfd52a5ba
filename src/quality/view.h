/* One example's part of an output, beside the tokens that it came from. */
#pragma once

#include "format/tensor/tensor.h"

typedef struct {
    const im_tensor *tensor;
    im_shape shape; /* without the batch's axis, or any other of size 1 but the tokens' */
    size_t first;   /* its first element */
    size_t count;
    /* Where the first axis follows the tokens of a text; either may be NULL even then. */
    bool by_token;
    const im_tensor *ids, *mask;
    size_t example;
} im_view;

/* Fails unless the output has a part for each of the examples. */
bool im_view_of(const im_tensor *output, const im_tensors *inputs, size_t example, size_t examples,
                im_view *view, im_error *err);

/* The size of the last axis; 1 if there is none. */
size_t im_view_width(const im_view *view);
bool im_view_is_padding(const im_view *view, size_t position);
/* The token at a position, or -1. */
int64_t im_view_token(const im_view *view, size_t position);
/* Copies `count` elements from the view's element `first` on. */
void im_view_copy(const im_view *view, size_t first, size_t count, float *out);
/* Whether its name holds one of the words, which end with NULL, in any letter case. */
bool im_tensor_is_called(const im_tensor *tensor, const char *const *words);
/* Whole numbers of 32 bits or more name things; narrower ones are quantised scores. */
bool im_tensor_holds_ids(const im_tensor *tensor);
