/* `infermeter pipeline`: one call is one stage alone, or all the wired stages in sequence. */
#pragma once

#include "workload/workload.h"

void im_pipeline_add_options(im_options *options);
im_planner im_pipeline_plan;
