/* The charts that any workload's result can have. Each adds nothing where there is nothing to draw.
 */
#pragma once

#include "document/charts.h"
#include "result/result.h"

/* As the answer: curves along each axis that had several numbers. */
void im_plot_sweeps(const im_result *result, im_document *document);
/* How the raw samples are distributed, and how they ran in time. */
void im_plot_samples(const im_result *result, im_document *document);
void im_plot_ratios(const im_result *run, im_document *document);
void im_plot_stages(const im_result *run, im_document *document);
/* A bar for each case that has the figure, and a line at `limit` unless that is 0. */
void im_plot_figure(const im_group *group, const char *key, const char *title, double limit,
                    im_block *charts);

/* An empty chart of ratios with their intervals, around the band within which they count as 1. */
im_strip_chart im_ratio_chart(const char *title, double threshold);
