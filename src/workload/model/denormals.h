/* Finds out what subnormal numbers cost a model, where there is a sign of them. */
#pragma once

#include "measure/plan/plan.h"
#include "workload/model/model.h"

/* For an analysed case. Times it briefly against itself with subnormals flushed, and may warn. */
void im_model_check_denormals(const im_model *model, im_case *record, const im_job *job,
                              const im_limits *limits);
