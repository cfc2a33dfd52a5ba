/* An option is declared once, as a row. The row drives parsing, help and the worker's input. */
#pragma once

#include "base/json.h"

#include <stddef.h>

/* What is typed, and the JSON that it becomes. */
typedef enum {
    IM_OPTION_FLAG,     /* no value: true */
    IM_OPTION_TEXT,     /* a string */
    IM_OPTION_CHOICE,   /* one of the words that `value` joins with |, in any letter case */
    IM_OPTION_INTEGER,  /* from `least` to `most` */
    IM_OPTION_NUMBER,   /* a real from `least` to `most` */
    IM_OPTION_PERCENT,  /* 2 or 2%: the real 0.02 */
    IM_OPTION_DURATION, /* 1.5s: real nanoseconds */
    IM_OPTION_AMOUNT,   /* an integer count, or a duration */
    IM_OPTION_BYTES,    /* 200MB, in powers of 1024: an integer */
    IM_OPTION_SHAPE,    /* 1x3x224 or 1,3,224: an array of integers */
} im_option_type;

enum {
    /* Values add up to an array: by giving the option again, or also in a list such as 1,2,4 or,
     * for integers, 1-4 and 16-512x2. Otherwise the last value counts. */
    IM_OPTION_REPEATS = 1,
    IM_OPTION_LIST = 2 | IM_OPTION_REPEATS,
    /* It goes into a case's params, and so to the worker. */
    IM_OPTION_PARAM = 4,
    /* Each value makes a case of its own, within a group or in a group of its own. */
    IM_OPTION_COMPARES = 8 | IM_OPTION_PARAM,
    IM_OPTION_SWEEPS = 16 | IM_OPTION_PARAM,
};

enum {
    IM_MAX_LIST = 4096
};

typedef struct {
    const char *name;  /* "batch-size"; its key in JSON is "batch_size" */
    const char *value; /* how help shows the value */
    im_option_type type;
    unsigned flags;
    const char *help;
    const char *fallback; /* the default, as it would be typed */
    char letter;
    /* With '=' or ':', it is typed as KEY=VALUE and becomes an object. A key may hold the separator
     * unless the value is text, which may instead. */
    char separator;
    double least;
    double most; /* 0 stands for 2^53 */
} im_option;

typedef struct {
    const char *title;
    const im_option *options; /* up to a row with no name */
} im_option_set;

static inline bool im_option_has(const im_option *option, unsigned flags)
{
    return (option->flags & flags) == flags;
}

/* The caller frees it. */
char *im_option_key(const im_option *option);

/* Parses the text and stores it under the option's key. The message names the option. */
bool im_option_store(const im_option *option, const char *text, json_t *values, im_error *err);

/* Parses one value of the option's type, ignoring its flags. The caller owns the result. */
json_t *im_option_parse(const im_option *option, const char *text, im_error *err);
