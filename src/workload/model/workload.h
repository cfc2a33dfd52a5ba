/* `infermeter run`: one call is one inference of a model. */
#pragma once

#include "workload/workload.h"

void im_model_add_options(im_options *options);
im_planner im_model_plan;
