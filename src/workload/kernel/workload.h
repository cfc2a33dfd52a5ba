/* `infermeter kernel`: checks, times and scores submissions against two baselines. */
#pragma once

#include "workload/workload.h"

extern const im_workload im_kernel_workload;
