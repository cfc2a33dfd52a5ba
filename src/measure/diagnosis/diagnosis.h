/* Why a case is slow: passes and experiments that follow its measurement and leave it alone. */
#pragma once

#include "measure/supervisor/measure.h"

extern const im_option_set im_diagnosis_options;

/* Has the plan examine each group as the spec asks. */
void im_diagnosis_arrange(const im_spec *spec, im_plan *plan);

/* Each leaves its findings in the details of the cases that are ok, or a warning. */

/* "profile": the time of each operator type and node, from ONNX Runtime's profiler. */
im_examination im_profile_cases;
/* "explanation": the usual causes, each tried side by side with the case as it is. */
im_examination im_explain_cases;
