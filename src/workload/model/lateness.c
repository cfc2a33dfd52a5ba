#include "workload/model/lateness.h"

#include "analysis/figures.h"
#include "stats/summary.h"

#include <math.h>

const im_metric im_lateness_p50_ms = {.key = "lateness_p50_ms",
                                      .heading = "p50 late",
                                      .unit = &im_unit_ms,
                                      .better = IM_LOWER_IS_BETTER,
                                      .words = "the median lateness"};

const im_metric im_lateness_p99_ms = {.key = "lateness_p99_ms",
                                      .heading = "p99 late",
                                      .unit = &im_unit_ms,
                                      .better = IM_LOWER_IS_BETTER,
                                      .statistic = IM_P99,
                                      .words = "the p99 lateness"};

void im_lateness_conclude(im_case *record)
{
    double *ms = NULL;
    size_t count = 0;
    for (const im_repeat *r = record->repeats; r < record->repeats + record->repeat_count; r++) {
        for (size_t i = 0; i < r->late_count; i++) {
            *IM_PUSH(ms, count) = r->late_ns[i] / 1e6;
        }
    }
    if (count) {
        im_figure_give(record, &im_lateness_p50_ms, im_stats_select(ms, count, 0.5), NAN, NAN);
        im_figure_give(record, &im_lateness_p99_ms, im_stats_select(ms, count, 0.99), NAN, NAN);
    }
    free(ms);
}
