#include "stats/summary.h"

#include "base/memory.h"
#include "base/random.h"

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

/* Hoare's selection: nothing before `rank` is then greater than it, and nothing after it less. */
static void settle_rank(double *values, ptrdiff_t count, ptrdiff_t rank)
{
    im_random random = {0};
    for (ptrdiff_t low = 0, high = count - 1; low < high;) {
        double pivot = values[low + (ptrdiff_t)(im_random_uniform(&random) * (double)(high - low))];
        ptrdiff_t left = low;
        ptrdiff_t right = high;
        while (left <= right) {
            if (values[left] < pivot) {
                left++;
            } else if (values[right] > pivot) {
                right--;
            } else {
                double moved = values[left];
                values[left++] = values[right];
                values[right--] = moved;
            }
        }
        low = right < rank ? left : low;
        high = rank < left ? right : high;
    }
}

double im_stats_select(double *values, size_t count, double share)
{
    ptrdiff_t below = count ? (ptrdiff_t)(share * (double)(count - 1)) : 0;
    settle_rank(values, (ptrdiff_t)count, below);
    if ((size_t)below + 1 < count) {
        settle_rank(values + below + 1, (ptrdiff_t)count - below - 1, 0);
    }
    return im_stats_percentile(values, count, share);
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
    double *copy = im_memdup(values, count * sizeof *values);
    double median = im_stats_select(copy, count, 0.5);
    free(copy);
    return median;
}
