/* `infermeter run`: one call is one inference of a model. */
#pragma once

#include "workload/workload.h"

extern const im_workload im_model_workload;
