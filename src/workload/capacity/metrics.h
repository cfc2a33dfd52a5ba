/* The figures that serving has beside the statistics, which are then those of the response time. */
#pragma once

#include "result/metric.h"

extern const im_metric im_capacity_per_second, im_served_per_second;
extern const im_metric im_response_mean_ms, im_response_p99_ms;
