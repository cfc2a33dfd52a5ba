/* Descriptive statistics. Each gives NaN for too few values. */
#pragma once

#include <stddef.h>

void im_stats_sort(double *values, size_t count);

/* Interpolates linearly, as NumPy's default does. `share` is from 0 to 1. */
double im_stats_percentile(const double *sorted, size_t count, double share);
/* The same in linear time for values in any order, which it changes. */
double im_stats_select(double *values, size_t count, double share);

double im_stats_mean(const double *values, size_t count);
/* With count - 1 in the denominator. */
double im_stats_deviation(const double *values, size_t count);
double im_stats_median(const double *values, size_t count);
