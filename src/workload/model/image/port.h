/* The input of a model that takes pictures, and how one is laid into it. */
#pragma once

#include "format/image/recipe.h"
#include "format/tensor/signature.h"

typedef struct {
    const char *name;
    im_dtype dtype;
    int64_t batch; /* 0 if it has no axis for one, and -1 if that is free */
    size_t channels;
    bool channels_last;
    im_extent size; /* -1 where it is free */
} im_image_port;

/* A model that declares no inputs, whose signature is NULL, takes float32[batch,3,height,width]. */
bool im_image_port_find(const im_signature *signature, im_image_port *port, im_error *err);

im_shape im_image_port_shape(const im_image_port *port, size_t rows, const im_picture *picture);
/* Fills one row of the tensor. An input of bytes gets them as they are. */
void im_image_port_fill(const im_image_port *port, const im_recipe *recipe,
                        const im_picture *picture, size_t row, im_tensor *tensor);
