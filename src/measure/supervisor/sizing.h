/* How long slices and repeats are, and when a group has been measured enough. */
#pragma once

#include "measure/plan/plan.h"
#include "measure/supervisor/runner.h"

typedef struct {
    size_t repeats; /* 0 when the stopping rule decides */
    double budget_ns;
} im_effort;

/* Settles the defaults, and records in the group what its analysis needs. */
im_effort im_effort_for(const im_experiment *experiment);

/* How long a repeat's rounds should last, given how long its workers took to get ready. */
double im_repeat_ns(const im_experiment *experiment, im_effort effort, double setup_ns);

/* How far apart its calls come; 0 for back to back. */
double im_pace_ns(const im_runner *runner);
/* More than 1 when a call is too short for the clock. */
size_t im_calls_per_sample(const im_runner *runner);
/* How many samples fill a slice, and how many untimed calls undo the effect of a switch. */
size_t im_slice_samples(const im_runner *runner);
size_t im_rewarm_calls(const im_runner *runner);

/* How far the least certain case is from its estimate, as a fraction. */
double im_widest_margin(const im_group *group);

/* Why the group should stop after these repeats, as "stopped_by" words it, or NULL. */
const char *im_reason_to_stop(const im_experiment *experiment, im_effort effort, size_t repeats,
                              double elapsed_ns, double last_repeat_ns);

/* How long the fewest repeats that will do should take, if that is far beyond the budget; else 0.
 */
double im_overrun_ns(const im_experiment *experiment, im_effort effort, size_t repeats,
                     double elapsed_ns);

/* The share of the work that is done, as far as can be told. */
double im_share_done(const im_experiment *experiment, im_effort effort, size_t repeats,
                     double elapsed_ns);
