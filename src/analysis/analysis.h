/* Derives every figure, verdict and statistical warning from a group's raw samples. */
#pragma once

#include "result/result.h"

/* Fills in all that result.h marks as derived. Running it again changes nothing. */
void im_analyse_group(im_group *group);

/* Whether at least one sample is expected beyond this percentile; `share` is from 0 to 1. */
bool im_summary_supports(const im_summary *summary, double share);

/* The samples of all repeats in order of time, of one stage or of the whole call. The caller frees
 * them. */
#define IM_WHOLE_CALL SIZE_MAX
double *im_case_samples(const im_case *record, size_t stage, size_t *count);
