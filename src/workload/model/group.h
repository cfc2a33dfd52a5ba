/* One group of model cases: every model, with every compared setting, at one point of the sweep. */
#pragma once

#include "workload/model/feed.h"
#include "workload/model/models.h"

bool im_model_add_group(const im_spec *spec, const im_models *models, json_t *point, im_plan *plan,
                        im_error *err);

/* For the plan of such groups; see workload/model/quality/quality.h. */
im_examination im_model_examine_outputs;
