/* Reduces each repeat to the one independent value that it is worth. */
#pragma once

#include "result/result.h"

/* The log of a slice's median. */
double im_slice_log_time(const double *samples_ns, size_t count);

/* The median of those of a repeat's slices, without their waits for a core. */
double im_repeat_log_time(const im_repeat *repeat);

/* From the samples of every repeat that the two have in common, so it serves during a run too. */
im_comparison im_compare_statistic(const im_case *record, const im_case *reference,
                                   const im_group *group, im_statistic statistic);
/* The same for the statistic that the group's verdicts are about. */
im_comparison im_compare_cases(const im_case *record, const im_case *reference,
                               const im_group *group);
