/* One call on fresh inputs, watched from outside and checked in full. */
#pragma once

#include "workload/kernel/arena.h"
#include "workload/kernel/outside_clock.h"

typedef struct {
    const im_problem *problem;
    im_arena *arena;
    const im_layout *layout;
    im_program *program;
    im_worker *worker;
    bool may_read; /* whether the system lets us read a worker's memory */

    /* What came of it. */
    im_timings timings;
    im_clock_reading reading;
    bool wrong; /* after a failure: whether the kernel broke a rule, rather than broke down */
} im_attempt;

/* Leaves the worker stopped. */
bool im_referee_call(im_attempt *attempt, im_error *err);
