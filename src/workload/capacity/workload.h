/* `infermeter capacity`: several instances of a model serve one queue of requests. */
#pragma once

#include "workload/workload.h"

extern const im_workload im_capacity_workload;
