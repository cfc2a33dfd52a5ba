#include "workload/capacity/metrics.h"

#include "result/result.h"

#include <math.h>

static bool was_searched(const im_case *record)
{
    return isnan(im_json_number(record->params, "rate", NAN));
}

const im_metric im_capacity_per_second = {.key = "capacity_per_second",
                                          .heading = "capacity/s",
                                          .unit = &im_unit_per_second,
                                          .better = IM_HIGHER_IS_BETTER,
                                          .words = "the capacity",
                                          .applies = was_searched,
                                          .leads = true};

const im_metric im_served_per_second = {.key = "served_per_second",
                                        .heading = "served/s",
                                        .unit = &im_unit_per_second,
                                        .better = IM_HIGHER_IS_BETTER,
                                        .words = "the rate served"};

const im_metric im_response_mean_ms = {.key = "response_mean_ms",
                                       .heading = "mean response",
                                       .unit = &im_unit_ms,
                                       .better = IM_LOWER_IS_BETTER,
                                       .form = IM_COST,
                                       .statistic = IM_MEAN,
                                       .words = "the mean response"};

const im_metric im_response_p99_ms = {.key = "response_p99_ms",
                                      .heading = "p99 response",
                                      .unit = &im_unit_ms,
                                      .better = IM_LOWER_IS_BETTER,
                                      .form = IM_COST,
                                      .statistic = IM_P99,
                                      .words = "the p99 response"};
