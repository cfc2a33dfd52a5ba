/* The changes that --explain tries on a case. */
#pragma once

#include "measure/plan/plan.h"

/* Those that apply to an analysed case, whose calls came `interval_ns` apart or, if that is 0,
 * back to back. */
im_suspects im_suspects_of(const im_job *job, const im_case *record, double interval_ns,
                           size_t usable_cores);
void im_suspects_free(im_suspects *suspects);
