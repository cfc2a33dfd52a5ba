/* One call on fresh inputs, watched from outside and checked in full. */
#pragma once

#include "workload/kernel/arena.h"
#include "workload/kernel/outside_clock.h"

/* Why a call failed. */
typedef enum {
    IM_BLAME_BREAKDOWN, /* the kernel raised, crashed or ran out of time or memory */
    IM_BLAME_RULE,      /* it broke a rule, so it is wrong */
    IM_BLAME_ELSEWHERE, /* the reference or the environment failed */
} im_blame;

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
    im_blame blame; /* after a failure */
} im_attempt;

/* Leaves the worker stopped. */
bool im_referee_call(im_attempt *attempt, im_error *err);
/* Fails the case as the blame for a failed call demands. */
void im_referee_record_failure(const im_attempt *attempt, im_case *record, const im_error *err);
