#include "stats/ratio.h"

#include "stats/summary.h"

#include <math.h>
#include <stdbool.h>

/* The mass within t = sqrt(freedom) * tan(angle). For whole degrees of freedom it is a finite
 * series in the cosine. */
static double central_mass(double angle, size_t freedom)
{
    bool odd = freedom % 2;
    double cosine = cos(angle);
    double term = odd ? cosine : 1;
    double sum = 0;
    for (size_t power = odd; power + 2 <= freedom; power += 2) {
        sum += term;
        term *= cosine * cosine * (double)(power + 1) / (double)(power + 2);
    }
    return odd ? (angle + sin(angle) * sum) / M_PI_2 : sin(angle) * sum;
}

double im_student_critical(double level, size_t freedom)
{
    double low = 0;
    double high = M_PI_2;
    for (int step = 0; step < 56; step++) {
        double middle = (low + high) / 2;
        *(central_mass(middle, freedom) < level ? &low : &high) = middle;
    }
    return sqrt((double)freedom) * tan(low);
}

im_ratio im_ratio_estimate(const double *log_ratios, size_t count, double level)
{
    double centre = im_stats_mean(log_ratios, count);
    double reach = count < 2 ? NAN
                             : im_student_critical(level, count - 1)
                                   * im_stats_deviation(log_ratios, count) / sqrt((double)count);
    return (im_ratio){exp(centre), exp(centre - reach), exp(centre + reach)};
}

im_ratio im_ratio_inverse(im_ratio estimate)
{
    return (im_ratio){1 / estimate.ratio, 1 / estimate.high, 1 / estimate.low};
}

im_ratio im_ratio_scaled(im_ratio estimate, double factor)
{
    return (im_ratio){estimate.ratio * factor, estimate.low * factor, estimate.high * factor};
}

double im_ratio_margin(im_ratio estimate)
{
    return isnan(estimate.high)
             ? INFINITY
             : fmax(estimate.high / estimate.ratio, estimate.ratio / estimate.low) - 1;
}

im_verdict im_ratio_verdict(im_ratio estimate, double threshold)
{
    double upper = 1 + threshold;
    double lower = 1 / upper;
    if (estimate.low > 1 && estimate.ratio > upper) {
        return IM_SLOWER;
    }
    if (estimate.high < 1 && estimate.ratio < lower) {
        return IM_FASTER;
    }
    return estimate.low >= lower && estimate.high <= upper ? IM_SAME : IM_INCONCLUSIVE;
}

const char *im_verdict_name(im_verdict verdict)
{
    static const char *const names[] = {"inconclusive", "same", "faster", "slower"};
    return names[verdict];
}

const char *im_figure_verdict_name(im_verdict verdict)
{
    return verdict == IM_BETTER ? "better"
         : verdict == IM_WORSE  ? "worse"
                                : im_verdict_name(verdict);
}
