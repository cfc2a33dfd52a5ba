/* The bounds of --limit that a setting must keep. */
#pragma once

#include "analysis/demands.h"
#include "workload/capacity/trial.h"

typedef struct {
    im_statistic statistic;
    double ns;
} im_bound;

typedef struct {
    im_bound bounds[IM_MOST_DEMANDS]; /* on the response time */
    size_t count;
    double most_bytes;
} im_goal;

im_goal im_goal_of(const im_gate *gate);
/* The statistic of these response times. */
double im_bound_value(im_bound bound, im_times responses);
/* The bound that they come nearest to breaking, or break by most. With none, one on p99. */
im_bound im_goal_tightest(const im_goal *goal, im_times responses);
/* Their statistic over that bound: the goal is met up to 1. */
double im_goal_strain(const im_goal *goal, im_times responses);
