/* From independent log ratios to an estimate, its interval and a verdict. */
#pragma once

#include <stddef.h>

/* The bounds are NaN for fewer than two values. */
typedef struct {
    double ratio;
    double low;
    double high;
} im_ratio;

typedef enum {
    IM_INCONCLUSIVE,
    IM_SAME,
    IM_FASTER,
    IM_SLOWER,
    /* The same two, of a figure that need not be a time. */
    IM_BETTER = IM_FASTER,
    IM_WORSE = IM_SLOWER,
} im_verdict;

/* The t for which Student's distribution has `level` of its mass between -t and t. */
double im_student_critical(double level, size_t freedom);

im_ratio im_ratio_estimate(const double *log_ratios, size_t count, double level);

im_ratio im_ratio_inverse(im_ratio estimate);
im_ratio im_ratio_scaled(im_ratio estimate, double factor);

/* How far the bounds lie from the estimate, as a fraction; infinite with no bounds. */
double im_ratio_margin(im_ratio estimate);

/* The threshold is a fraction. Swapping the two sides mirrors the verdict. */
im_verdict im_ratio_verdict(im_ratio estimate, double threshold);
const char *im_verdict_name(im_verdict verdict);
/* With "better" and "worse" for "faster" and "slower". */
const char *im_figure_verdict_name(im_verdict verdict);
