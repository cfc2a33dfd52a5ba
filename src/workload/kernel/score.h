/* Bandwidths, speed-ups and scores. docs/kernels.md lists the keys that they go under. */
#pragma once

#include "workload/kernel/grading.h"

/* `speedup` and `target` are over the naive baseline. */
double im_score(double speedup, double target);

/* Adds each case's figures, once the group is analysed. */
void im_score_group(im_grading *grading, im_group *group, im_work work);

/* Scores every submission on all the groups as they now stand; one not measured yet is not passed.
 */
void im_score_run(const im_grading *grading);
/* Whether the run's only submission loaded and has a verdict, even a bad one. */
bool im_score_has_verdict(const im_result *result);

extern const im_metric *const im_kernel_metrics[];
/* Makes figures of the "speedup" that a submission's details have for each baseline. */
void im_score_add_speedups(im_case *record);
