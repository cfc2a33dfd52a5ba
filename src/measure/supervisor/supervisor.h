/* Carries out a plan. The supervisor loads no runtime and no user code: workers do. */
#pragma once

#include "measure/supervisor/measure.h"

/* Prepares, measures, analyses and concludes each group in turn. Every outcome is in the result. */
void im_supervise(im_plan *plan, const im_progress *progress);
/* The same for one experiment, which is neither examined nor released. */
void im_run_experiment(im_experiment *experiment, const im_limits *limits,
                       const im_progress *progress);

/* A side experiment: one case as it is against the same with `changes` to its params, interleaved.
 * The caller frees the analysed group, whose two cases are in that order. */
im_group *im_try_variant(const im_job *job, const json_t *changes, const im_method *method,
                         const im_limits *limits);
