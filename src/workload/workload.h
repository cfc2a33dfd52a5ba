/* A workload says what one call is, by turning a command line into a plan. */
#pragma once

#include "measure/plan/plan.h"

/* Refuses bad input here, before anything is timed. May complete the spec, as with a default that
 * depends on another option. The plan comes with its result, method and limits. */
typedef bool im_planner(im_spec *spec, im_plan *plan, im_error *err);
