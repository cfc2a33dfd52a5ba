#include "stats/shape.h"

#include "base/memory.h"
#include "stats/summary.h"

#include <math.h>

enum {
    FEWEST_VALUES = 30,
    SMALLEST_CLUSTER_PERCENT = 15,
};

typedef struct {
    double low;
    double middle;
    double high;
} quartiles;

static quartiles quartiles_of(const double *sorted, size_t count)
{
    return (quartiles){im_stats_percentile(sorted, count, 0.25),
                       im_stats_percentile(sorted, count, 0.5),
                       im_stats_percentile(sorted, count, 0.75)};
}

/* The gap between two clusters' medians over their spreads. Cutting one bell or one flat heap in
 * two gives about 1. */
static double separation(quartiles fast, quartiles slow)
{
    double spread = log(fast.high / fast.low) + log(slow.high / slow.low);
    return log(slow.middle / fast.middle) / fmax(spread, 1e-9);
}

bool im_stats_two_modes(const double *sorted, size_t count, im_modes *modes)
{
    double widest = 0;
    if (count < FEWEST_VALUES || sorted[0] <= 0) {
        return false;
    }
    for (size_t percent = SMALLEST_CLUSTER_PERCENT; percent <= 100 - SMALLEST_CLUSTER_PERCENT;
         percent++) {
        size_t cut = count * percent / 100;
        quartiles fast = quartiles_of(sorted, cut);
        quartiles slow = quartiles_of(sorted + cut, count - cut);
        double step = sorted[IM_MIN(cut + count / 100, count - 1)] / sorted[cut - 1];
        if (slow.middle > 1.15 * fast.middle && separation(fast, slow) > 3 && step > widest) {
            widest = step;
            *modes = (im_modes){fast.middle, slow.middle, (double)(count - cut) / (double)count};
        }
    }
    return widest > 0;
}

double im_stats_drift(const double *values, size_t count)
{
    if (count < FEWEST_VALUES) {
        return 0;
    }
    size_t third = count / 3;
    quartiles parts[3];
    for (size_t i = 0; i < 3; i++) {
        double *part = im_memdup(values + i * third, third * sizeof *values);
        parts[i].low = im_stats_select(part, third, 0.25);
        parts[i].middle = im_stats_select(part, third, 0.5);
        parts[i].high = im_stats_select(part, third, 0.75);
        free(part);
    }
    bool rises = parts[0].high < parts[2].low && parts[0].low <= parts[1].middle
              && parts[1].middle <= parts[2].high;
    bool falls = parts[0].low > parts[2].high && parts[0].high >= parts[1].middle
              && parts[1].middle >= parts[2].low;
    return rises || falls ? parts[2].middle / parts[0].middle - 1 : 0;
}
