/* The models and their inputs at each batch size, planned as `run` plans a sweep of them. */
#pragma once

#include "workload/capacity/study.h"

/* One point of the other sweeps: run's experiments for it, by rising batch size. */
typedef struct {
    im_experiment *sized[IM_MOST_BATCH_SHAPES];
    size_t count;
} im_ladder;

/* It must stay where it is. */
typedef struct {
    im_spec spec;
    im_result result;
    im_plan plan;
    im_ladder *ladders;
    size_t count;
} im_batches;

/* Free them even if this fails. */
bool im_batches_plan(const im_spec *spec, const im_plan *outer, im_batches *batches, im_error *err);
void im_batches_free(im_batches *batches);

/* Makes the inputs, and runs the smallest batch briefly with one caller. That mends inputs that
 * fail, compares outputs and finds how long a warm-up takes. */
void im_ladder_prepare(im_batches *batches, const im_ladder *ladder, const im_limits *limits);
/* Then gives a contender its model's batches, or its failure. */
void im_ladder_equip(const im_ladder *ladder, im_contender *contender);
