/* The settings that a run varied, and the value that a group or a case has of each. */
#pragma once

#include "base/buffer.h"
#include "base/json.h"

/* A value on one axis. */
typedef struct {
    char *key;     /* "batch_size", or a dimension's name */
    char *text;    /* "8", "cuda", "1x3x224" */
    double number; /* NaN unless it is one; only numbers make a curve */
} im_coordinate;

typedef struct {
    im_coordinate *items;
    size_t count;
} im_axes;

/* The value is a number, a text or a shape. */
void im_axes_add(im_axes *axes, const char *key, const json_t *value);
/* Each member of an object, such as the "axes" of a point in spec/sweep.h. */
void im_axes_add_all(im_axes *axes, const json_t *object);
/* NULL if there is none. */
const im_coordinate *im_axes_find(const im_axes *axes, const char *key);
/* " threads=2 device=cpu", without the one whose key is `except`, which may be NULL. */
void im_axes_describe(const im_axes *axes, const char *except, im_buffer *out);
json_t *im_axes_to_json(const im_axes *axes);
void im_axes_free(im_axes *axes);
