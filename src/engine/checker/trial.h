/* One call's data: its inputs, its outputs and the right answers. */
#pragma once

#include "engine/checker/problem.h"

typedef struct {
    const im_problem *problem;
    const im_layout *layout;
    uint8_t *inputs; /* the areas */
    uint8_t *outputs;
    const uint8_t *expected; /* laid out as the outputs are; not needed by the built-in problem */
    size_t threads;
    uint64_t poison; /* set by im_trial_draw */
} im_trial;
