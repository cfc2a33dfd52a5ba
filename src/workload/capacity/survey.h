/* Times the calls of every layout and batch size, with all instances busy. */
#pragma once

#include "workload/capacity/study.h"

/* Gives each contender its settings, or a failure. It does so once for a study. */
void im_survey_settings(im_study *study, double budget_ns);

/* The setting of the highest merit, of those that keep the limit on memory if any does. A later one
 * must be clearly better, since earlier ones are simpler. One whose merit is NaN is passed over. */
im_setting *im_survey_best(const im_study *study, const im_contender *contender,
                           const double *merits);
