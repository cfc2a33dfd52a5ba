/* Why a case is slow: passes and experiments that follow its measurement and leave it alone. */
#pragma once

#include "measure/plan/plan.h"

extern const im_option_set im_diagnosis_options;

/* Has the plan examine each group as the spec asks. */
void im_diagnosis_arrange(const im_spec *spec, im_plan *plan);
