/* The memory that a group's workers share, and the steps of one call on it. */
#pragma once

#include "engine/checker/trial.h"
#include "host/shared.h"
#include "measure/supervisor/worker.h"
#include "workload/kernel/grading.h"

typedef struct {
    im_shared inputs;
    im_shared outputs;
    /* A problem's reference has a worker, and outputs that no other worker is given. */
    im_shared expected;
    im_job reference_job;
    im_worker *reference;
    size_t threads; /* the supervisor's own, for drawing inputs and checking */
} im_arena;

/* The sizes of the two areas, in a layout that has nothing else: enough for the size that is timed
 * and for those that are only checked. */
im_layout im_arena_room(const im_problem *problem, const im_layout *timed);

/* Close it even on failure. */
bool im_arena_open(const im_layout *room, size_t threads, im_arena *arena, im_error *err);
bool im_arena_add_reference(im_arena *arena, const im_grading *grading, im_error *err);
/* Leaves the answers for the present inputs in `expected`. */
bool im_arena_run_reference(im_arena *arena, const im_layout *layout, im_error *err);
im_trial im_arena_trial(const im_arena *arena, const im_problem *problem, const im_layout *layout);
void im_arena_close(im_arena *arena);

/* Sends one of the requests of runtime/kernel/kernel.h, and stops the worker again. `layout` is for
 * "prepare". The caller frees the reply, unless it passes NULL. */
bool im_arena_ask(im_worker *worker, const char *step, const im_layout *layout, json_t **reply,
                  im_error *err);
