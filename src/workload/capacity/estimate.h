/* From what a setting did at one rate to the rate at which it would just keep the goal. */
#pragma once

#include "workload/capacity/study.h"

/* After a gap of this length the instances are idle, if they keep the goal. */
double im_estimate_idle_ns(const im_setting *setting, const im_goal *goal);

/* Under the arrivals of `asked`, from a trial under those of `tried`. It simulates the trial's own
 * calls, and corrects the simulation by how far it is from the trial. 0 if no rate would do. */
double im_estimate_capacity(const im_setting *setting, const im_load *tried, const im_trial *trial,
                            const im_load *asked, const im_goal *goal);

/* The attempts that did not keep the goal. */
typedef struct {
    size_t in_a_row;    /* up to the last attempt */
    double lowest_rate; /* of all; infinite with none */
} im_misses;

/* A rate a little below the capacity, which the next attempt is likely to keep: under its arrivals,
 * or with NULL in the long run. It lies below every miss, so that no rate is offered until luck
 * lets it pass, and each miss in a row widens the margin. */
double im_estimate_aim(const im_attempt *last, const im_load *next, const im_load *long_run,
                       const im_goal *goal, im_misses misses);

/* The rate that was kept, or flat out the rate that was served, with its 95% interval. */
im_ratio im_estimate_interval(const im_contender *contender, const im_attempt *kept,
                              const im_load *long_run, const im_goal *goal);
