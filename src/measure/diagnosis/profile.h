/* --profile: the time of each operator type and node, from the runtime's own profiler. */
#pragma once

#include "measure/supervisor/measure.h"

/* Leaves "profile" in the details of the cases that are ok, or a warning. */
im_examination im_profile_cases;
