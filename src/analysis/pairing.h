/* Reduces each repeat to the one independent value that it is worth. */
#pragma once

#include "result/result.h"

/* The log of a slice's median. */
double im_slice_log_time(const double *samples_ns, size_t count);

/* The median of the log ratios of two repeats' slice medians, round by round; NaN if they
 * share no round. With no reference, it is that of the log times themselves. */
double im_repeat_log_ratio(const im_repeat *repeat, const im_repeat *reference);

/* From the samples of every repeat that the two have in common, so it serves during a run too. */
im_comparison im_compare_statistic(const im_case *record, const im_case *reference,
                                   const im_group *group, im_statistic statistic);
/* The same for the statistic that the group's verdicts are about. */
im_comparison im_compare_cases(const im_case *record, const im_case *reference,
                               const im_group *group);
