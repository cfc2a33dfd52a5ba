/* Gives a case its figures, and sets each against the reference's. */
#pragma once

#include "result/result.h"

/* These are for a workload's `conclude` hook, when the case has its statistics. A figure replaces
 * one of the same metric, and a value that is not finite gives none. */

/* For a rate or a cost: `amount` is the work in one call, such as its tokens. */
void im_figure_derive(im_case *record, const im_metric *metric, double amount);
/* The bounds may be NaN. Those of a rate or a cost are always its statistic's. */
void im_figure_give(im_case *record, const im_metric *metric, double value, double low,
                    double high);

/* Makes every comparison in the group: each case's own, and that of each of its figures. */
void im_compare_figures(im_group *group);
/* `estimate` is of the case's figure over the reference's. */
im_verdict im_figure_verdict(const im_metric *metric, im_ratio estimate, double threshold);
