/* Loads a stage in a throwaway worker, to learn what a timed one must not spend anything on. */
#pragma once

#include "measure/plan/plan.h"

/* Rehearses each stage whose runtime asks for it, once; see runtime/runtime.h. A failure is the
 * case's. */
void im_rehearse(im_experiment *experiment, const im_limits *limits);
