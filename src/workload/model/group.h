/* One group of model cases: every model, with every compared setting, at one point of the sweep. */
#pragma once

#include "workload/model/feed.h"

typedef struct {
    im_model *models;
    json_t **settings; /* for each model, the points of its compared options; see spec/sweep.h */
    size_t count;
} im_models;

bool im_model_add_group(const im_spec *spec, const im_models *models, json_t *point, im_plan *plan,
                        im_error *err);
