/* The checks that are made once for each size, off the clock. */
#pragma once

#include "workload/kernel/referee.h"

/* Gives each submission the warning weak_problem if an answer that takes no work would pass.
 * Fails if the reference does. */
bool im_check_problem(const im_grading *grading, im_arena *arena, const im_layout *layout,
                      im_group *group, im_error *err);

/* Calls a submission at the sizes that are not timed. That happens in a worker of its own, since
 * the calls would change what a timed one has compiled and allocated. `attempt` has no worker. */
bool im_check_other_sizes(const im_grading *grading, im_attempt attempt, const im_job *job,
                          im_case *record, im_error *err);
