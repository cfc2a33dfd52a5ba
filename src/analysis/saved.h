/* Analyses what was read from files. */
#pragma once

#include "result/result.h"

/* What follows from the samples is worked out again. The warnings, the workload's own figures and
 * the ratios of `compare` stay those that the run gave, even if this version would give others.
 * `declared` and `restore` are the workload's, and may be NULL. */
void im_analyse_saved(im_group *group, const im_metric *const *declared,
                      void (*restore)(im_case *record));

/* The checks of the gates of merged runs become those of one. */
void im_gather_gates(im_result *merged);
