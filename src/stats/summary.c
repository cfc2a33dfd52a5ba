#include "stats/summary.h"

#include "base/memory.h"

#include <math.h>

static int ascending(const void *a, const void *b)
{
    double x = *(const double *)a;
    double y = *(const double *)b;
    return (x > y) - (x < y);
}

void im_stats_sort(double *values, size_t count)
{
    if (count > 1) {
        qsort(values, count, sizeof *values, ascending);
    }
}

static double *sorted_copy(const double *values, size_t count)
{
    double *sorted = im_memdup(values, count * sizeof *values);
    im_stats_sort(sorted, count);
    return sorted;
}

double im_stats_percentile(const double *sorted, size_t count, double share)
{
    if (count == 0) {
        return NAN;
    }
    double place = share * (double)(count - 1);
    size_t below = (size_t)place;
    size_t above = IM_MIN(below + 1, count - 1);
    return sorted[below] + (place - (double)below) * (sorted[above] - sorted[below]);
}

double im_stats_mean(const double *values, size_t count)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++) {
        sum += values[i];
    }
    return count ? sum / (double)count : NAN;
}

double im_stats_deviation(const double *values, size_t count)
{
    double mean = im_stats_mean(values, count);
    double squares = 0;
    for (size_t i = 0; i < count; i++) {
        squares += (values[i] - mean) * (values[i] - mean);
    }
    return count > 1 ? sqrt(squares / (double)(count - 1)) : NAN;
}

double im_stats_median(const double *values, size_t count)
{
    double *sorted = sorted_copy(values, count);
    double median = im_stats_percentile(sorted, count, 0.5);
    free(sorted);
    return median;
}
