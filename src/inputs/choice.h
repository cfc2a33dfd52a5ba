/* The sizes and values chosen for a model's inputs, from what was given, studied and guessed. */
#pragma once

#include "inputs/given.h"
#include "inputs/study.h"

enum {
    IM_MAX_CHANGES = 6,
    IM_SEQUENCE_ITEMS = 4,
};

typedef enum {
    IM_CHANGE_KIND, /* `target` is an im_axis_kind, all of whose axes get size `number` */
    IM_CHANGE_AXIS,
    IM_CHANGE_VALUE,    /* input `target` is filled with `number` */
    IM_CHANGE_COUNTING, /* input `target` counts up from `number` */
    IM_CHANGE_WHOLES,   /* every input of whole numbers is filled with `number` */
    IM_CHANGE_RANK,     /* inputs of unknown rank get rank `number` */
    IM_CHANGE_UNLINK,   /* what the graph seems to ask of the sizes is ignored */
} im_change_kind;

typedef struct {
    im_change_kind kind;
    size_t target;
    int64_t number;
} im_change;

/* How the search departs from the first choice. Later changes outrank earlier ones. */
typedef struct im_guess {
    im_change changes[IM_MAX_CHANGES];
    size_t count;
} im_guess;

typedef enum {
    IM_SIZED_BY_MODEL,
    IM_SIZED_BY_USER,
    IM_SIZED_BY_LINK,
    IM_SIZED_BY_KIND,
    IM_SIZED_BY_SEARCH,
} im_sizer;

typedef struct {
    im_sizer by;
    const im_link *link;          /* that set the size, or held it down */
    const im_size_demand *demand; /* or that did */
} im_sizing;

/* One set's shapes, and the fills that follow from them. */
typedef struct {
    im_shape *shapes;
    im_sizing *sizings; /* by im_axis_id */
    im_fill *fills; /* for the inputs that have no data of their own, and then for their parts */
    size_t set;
} im_layout;

typedef struct im_inputs {
    im_given given;
    im_study study;
    im_guess guess;
    im_layout first;
} im_inputs;

/* The latest change of this kind to this target, or NULL. */
const im_change *im_guess_find(const im_guess *guess, im_change_kind kind, size_t target);

/* The latest change to this input's elements, or NULL. */
const im_change *im_guess_value(const im_guess *guess, size_t input, im_dtype dtype);
