/* The baselines of vector add. As far as it can be, each is source text that is built and called
 * as a submission is, so that the same code submitted is exactly as fast. */
#pragma once

#include "workload/kernel/program.h"

im_program im_baseline_for(const im_program *submission, im_role role, bool may_compile_c);
