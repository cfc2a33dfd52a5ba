/* Interleaves the slices of the workers that are alive together. */
#pragma once

#include "base/random.h"
#include "measure/supervisor/runner.h"

/* Carried from one wave, and one repeat, to the next. */
typedef struct {
    im_random random;
    size_t round;
    size_t next_set;
} im_rotation;

/* Gives every runner that has a worker exactly `calls` timed calls or, if that is 0, rounds for
 * about `duration_ns`. */
void im_run_rounds(im_runner **runners, size_t count, size_t calls, double duration_ns,
                   im_rotation *rotation);
