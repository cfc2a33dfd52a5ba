/* Where a model's inputs come from. By default they are generated, or read from the user's files;
 * a feed puts real work of one kind in their place, such as text or speech. */
#pragma once

#include "inputs/inputs.h"
#include "measure/plan/plan.h"
#include "workload/model/model.h"

typedef struct im_feed im_feed;

/* The user's rows, such as texts or pictures. A timed worker holds every set that it is given, so a
 * feed supplies only a sample of many rows; the quality pass asks for them all, a call at a time.
 */
typedef struct {
    size_t count;        /* 0 where the sets are all that there is */
    size_t per_call;     /* along the first axis of each tensor; 1 if there is no such axis */
    const size_t *order; /* each row once, as they are batched; NULL for 0, 1, 2 and so on */
} im_feed_rows;

/* Whose the values are that a feed without `rows` supplies. */
typedef enum {
    IM_FEED_SAMPLE, /* realistic, but not the user's */
    IM_FEED_OWN,
    IM_FEED_NOISE,
} im_feed_origin;

/* One model's inputs in one group. */
typedef struct {
    const im_spec *spec;
    const im_model *model;
    const json_t *point; /* the group's values of the options that sweep */
    im_method *method;   /* the group's */
    const im_limits *limits;
    im_input_request request;
    /* The model's, unless a feed gives another. NULL if nothing declares one. */
    const im_signature *signature;
    im_inputs *choice;
    /* Made just before the group is measured. */
    im_input_sets sets;
    json_t *description; /* the result's "inputs" */
    size_t input_source; /* see measure/plan/job.h */
    im_feed_rows rows;   /* set by `adopt` */
    im_feed_origin origin;
    const im_feed *feed;
    void *state; /* the feed's */
} im_feeding;

/* Any function may be NULL. */
struct im_feed {
    const im_option_set *options;
    /* Before the targets are read and the sweeps laid out: may add a target or a default. */
    bool (*complete)(im_spec *spec, im_error *err);
    /* Takes the model on by setting feeding->feed, and may then add to the request, before the
     * inputs are chosen. A model has at most one feed. */
    bool (*adopt)(im_feeding *feeding, im_error *err);
    /* Adds a case's stages in place of the usual one: its own, and the model's through
     * im_feeding_add_model. */
    bool (*build)(im_feeding *feeding, const json_t *params, im_job *job, im_error *err);
    /* Once `sets` and `description` hold the inputs: puts its own into better words. */
    void (*describe)(im_feeding *feeding);
    /* Whether a model may take the inputs of another that has this feed, if their shapes fit. */
    bool (*can_borrow)(const im_feeding *borrower, const im_feeding *lender);
    /* The first call failed with `err`, and no other inputs helped: adds the likely causes. */
    void (*explain)(const im_feeding *feeding, im_error *err);
    /* Adds its own figures to an analysed case. */
    void (*conclude)(const im_feeding *feeding, im_case *record);
    void (*release)(im_feeding *feeding);

    /* For a feed that sets `rows`; one whose every set is a row may have the last two. Rows count
     * from 0, and are the same for every model. */

    /* Makes what `request.supplied` would hold for one call on these `rows.per_call` rows, of which
     * some may be the same. It keeps nothing of them. A message names the row. */
    bool (*make_rows)(im_feeding *feeding, const size_t *rows, im_tensors *tensors, im_error *err);
    /* So that the user can find it: `row 12 "Where is the"`, or a picture's path within its folder,
     * by which a file of labels may name it. The caller frees it. */
    char *(*name_row)(const im_feeding *feeding, size_t row);
    /* For --labels FIELD: appends to the array, for each row, another of its fields as a string, or
     * null if it lacks it. Fails, listing those that there are, if no row has it. */
    bool (*read_field)(const im_feeding *feeding, const char *field, json_t *values, im_error *err);
};

/* Appends the model's stage, as the job's main one. `extra` may be NULL. */
bool im_feeding_add_model(const im_feeding *feeding, const json_t *params, const json_t *extra,
                          im_job *job, im_error *err);
