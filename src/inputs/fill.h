/* A recipe for an input's elements, whatever its shape. */
#pragma once

#include "base/json.h"
#include "base/random.h"
#include "format/tensor/tensor.h"

enum {
    IM_FILL_MAX_NUMBERS = 64,
    IM_FILL_LISTED_PARTS = 3, /* in a description */
};

typedef enum {
    IM_FILL_NORMAL,   /* around 0, with deviation `high` */
    IM_FILL_REAL,     /* uniform from `low` up to `high` */
    IM_FILL_WHOLE,    /* uniform over the whole numbers from `low` to `high` */
    IM_FILL_LIST,     /* `numbers`, over and over */
    IM_FILL_COUNTING, /* low, low + 1, ... along the last axis, and never over `high` */
    IM_FILL_TEXT,     /* `text` */
    IM_FILL_WORDS,    /* `count` common words to an element */
    IM_FILL_CHOICE,   /* any of the strings or numbers of `choices` */
    IM_FILL_KEYS,     /* each of `choices` in turn, and then the elements' places */
    IM_FILL_PARTS,    /* `count` of `parts`, one after another along `axis` */
} im_fill_kind;

typedef struct im_fill {
    im_fill_kind kind;
    double low;
    double high;
    double numbers[IM_FILL_MAX_NUMBERS];
    size_t count;
    const char *text;
    const json_t *choices;
    const struct im_fill *parts;
    size_t axis;
    int64_t end; /* of a part: the first place past it */
} im_fill;

im_fill im_fill_constant(double value);
im_fill im_fill_between(im_fill_kind kind, double low, double high);

/* Reads VALUE, VALUE,VALUE,... or LOW..HIGH, and checks that the type can hold it. For strings,
 * the fill borrows the text. */
bool im_fill_parse(const char *text, im_dtype dtype, im_fill *fill, im_error *err);

/* The same for numbers that are already read: a list, or the two ends of a range. */
bool im_fill_of_numbers(const double *numbers, size_t count, bool is_range, im_dtype dtype,
                        im_fill *fill, im_error *err);
/* A short phrase, such as "ones" or "in 0..30521". */
void im_fill_describe(im_buffer *out, const im_fill *fill);
/* Adds the text that im_fill_parse turns into this fill, if there is one. */
bool im_fill_spell(im_buffer *out, const im_fill *fill);

void im_fill_apply(const im_fill *fill, im_random *random, im_tensor *tensor);
/* The most that one element takes. */
double im_fill_element_bytes(const im_fill *fill, im_dtype dtype);
