/* The warnings that follow from a case's samples alone. */
#pragma once

#include "result/result.h"

/* The case must have its summary and comparison. The samples are given twice: in order of time,
 * and sorted. */
void im_warn_about_samples(im_case *record, const im_group *group, const double *in_order,
                           const double *sorted);
