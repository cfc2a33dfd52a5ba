/* The groups of one point of the sweep: its search, and one for each rate. */
#pragma once

#include "workload/capacity/batches.h"

/* What all points share. */
typedef struct {
    im_batches batches;
    im_arrivals arrivals;
    im_cores cores;
    double *rates;
    size_t rate_count;
    im_result *result;
} im_serving;

bool im_serving_add_groups(const im_spec *spec, im_serving *serving, const im_ladder *ladder,
                           im_plan *plan, im_error *err);
