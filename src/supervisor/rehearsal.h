/* Loads a stage in a throwaway worker, to learn what a timed one must not spend anything on. */
#pragma once

#include "plan/plan.h"

/* Rehearses each stage whose runtime asks for it, once; see runtime/runtime.h. A failure is the
 * case's. */
void im_rehearse(im_contest *contest, const im_limits *limits);
