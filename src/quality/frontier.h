/* Weighs a group's cases against each other by time, memory, size and quality together. */
#pragma once

#include "quality/metrics.h"

/* Whether it is ok and its outputs were scored. */
bool im_quality_is_known(const im_case *record);

/* The figure that stands for quality: the one nearest to what the model is for, of those that every
 * scored case has. NULL if there is none. */
const im_metric *im_quality_leading(const im_group *group);
/* The case's figure, or for the reference, which agrees with itself, the perfect value. That is
 * infinite for a signal-to-noise ratio. */
double im_quality_value(const im_case *record, const im_metric *metric);
/* NaN if it is no file. */
double im_case_file_bytes(const im_case *record);

/* A case that is better in one of the four and worse in none, or NULL. Times, peaks and sizes that
 * differ by less than the group's threshold count as the same. */
const im_case *im_quality_beaten_by(const im_case *record, const im_group *group);
