#include "workload/capacity/goal.h"

#include <math.h>

static bool is_of_responses(const im_metric *metric)
{
    return metric->form != IM_GIVEN && metric->unit == &im_unit_ms
        && metric->statistic <= IM_MAX_CALL;
}

im_goal im_goal_of(const im_gate *gate)
{
    im_goal goal = {.most_bytes = INFINITY};
    for (const im_demand *d = gate->demands; d < gate->demands + gate->demand_count; d++) {
        double bound = d->bound * d->metric->unit->size;
        if (d->kind == IM_AT_MOST && is_of_responses(d->metric)) {
            goal.bounds[goal.count++] = (im_bound){d->metric->statistic, bound};
        } else if (d->kind == IM_AT_MOST && d->metric == &im_statistics[IM_PEAK]) {
            goal.most_bytes = fmin(goal.most_bytes, bound);
        }
    }
    return goal;
}

double im_bound_value(im_bound bound, im_times responses)
{
    return bound.statistic == IM_MEAN
             ? im_times_mean(responses)
             : im_times_percentile(responses, bound.statistic == IM_MAX_CALL
                                                  ? 1
                                                  : im_statistic_share(bound.statistic));
}

static double strain_of(im_bound bound, im_times responses)
{
    return im_bound_value(bound, responses) / bound.ns;
}

im_bound im_goal_tightest(const im_goal *goal, im_times responses)
{
    im_bound tightest = goal->count ? goal->bounds[0] : (im_bound){IM_P99, INFINITY};
    for (size_t i = 1; i < goal->count; i++) {
        if (strain_of(goal->bounds[i], responses) > strain_of(tightest, responses)) {
            tightest = goal->bounds[i];
        }
    }
    return tightest;
}

double im_goal_strain(const im_goal *goal, im_times responses)
{
    return strain_of(im_goal_tightest(goal, responses), responses);
}
