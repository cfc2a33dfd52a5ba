/* From what a setting did at one rate to the rate at which it would just keep the goal. */
#pragma once

#include "workload/capacity/study.h"

/* After a gap of this length the instances are idle, if they keep the goal. */
double im_estimate_idle_ns(const im_setting *setting, const im_goal *goal);

/* Under the arrivals of `asked`, from a trial under those of `tried`. It simulates the trial's own
 * calls, and corrects the simulation by how far it is from the trial. 0 if no rate would do. */
double im_estimate_capacity(const im_setting *setting, const im_load *tried, const im_trial *trial,
                            const im_load *asked, const im_goal *goal);

/* A rate a little below that, which the next attempt is likely to keep: under its arrivals, or with
 * NULL in the long run. Each failure so far widens the margin. */
double im_estimate_aim(const im_attempt *last, const im_load *next, const im_load *long_run,
                       const im_goal *goal, size_t failures);

/* The rate that was kept, or flat out the rate that was served, with its 95% interval. */
im_ratio im_estimate_interval(const im_attempt *kept, const im_load *long_run, const im_goal *goal);
