/* `infermeter pipeline`: one call is one stage alone, or all the wired stages in sequence. */
#pragma once

#include "workload/workload.h"

extern const im_workload im_pipeline_workload;
