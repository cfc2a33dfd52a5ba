/* `infermeter kernel`: checks, times and scores submissions against two baselines. */
#pragma once

#include "workload/workload.h"

void im_kernel_add_options(im_options *options);
im_planner im_kernel_plan;
