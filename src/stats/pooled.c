#include "stats/pooled.h"

#include "base/memory.h"
#include "stats/summary.h"

#include <math.h>

/* Within about a scale of the centre a value pulls in proportion to its distance, as on a mean;
 * farther out all pull alike, as on a median. The scale is short, since timings have a sharp peak
 * and long tails, but reaches over the clusters' own differences. */
static const double VALUE_SCALE = 0.5;
static const double CLUSTER_SCALE = 1.5;
static const double LEAST_SCALE = 1e-9;

/* The search ends when a step is this small, in scales. */
static const double LAST_STEP = 1e-6;

enum {
    MOST_STEPS = 200
};

static double median_distance(const double *values, size_t count, double centre)
{
    double *distances = im_alloc(count, sizeof *distances);
    for (size_t i = 0; i < count; i++) {
        distances[i] = fabs(values[i] - centre);
    }
    double median = im_stats_select(distances, count, 0.5);
    free(distances);
    return median;
}

typedef struct {
    double pull;      /* in scales */
    double stiffness; /* by how much that falls as the centre follows it */
    double weight;
} force;

static force force_of(const double *values, size_t count, double centre, double scale)
{
    force sum = {0};
    for (size_t i = 0; i < count; i++) {
        double distance = (values[i] - centre) / scale;
        double weight = 1 / sqrt(1 + distance * distance);
        sum = (force){sum.pull + distance * weight, sum.stiffness + weight * weight * weight,
                      sum.weight + weight};
    }
    return sum;
}

void im_pool_clusters(const double *values, const size_t *sizes, size_t clusters, double *estimates)
{
    size_t count = 0;
    size_t filled = 0;
    for (size_t i = 0; i < clusters; count += sizes[i++]) {
        if (sizes[i]) {
            estimates[filled++] = im_stats_median(values + count, sizes[i]);
        }
    }
    double centre = im_stats_median(values, count);
    double scale = fmax(fmax(VALUE_SCALE * median_distance(values, count, centre),
                             CLUSTER_SCALE * median_distance(estimates, filled, centre)),
                        LEAST_SCALE);
    force all = {0};
    double step = INFINITY;
    for (int i = 0; count && i < MOST_STEPS && fabs(step) > LAST_STEP; i++) {
        all = force_of(values, count, centre, scale);
        /* Newton's step is quick near the centre, and a weighted mean's is safe anywhere. */
        step = all.pull / (fabs(all.pull) < all.stiffness / 2 ? all.stiffness : all.weight);
        centre += scale * step;
    }
    double mean_shift = 0;
    for (size_t i = 0; i < clusters; values += sizes[i++]) {
        force own = force_of(values, sizes[i], centre, scale);
        double others = fmax(all.stiffness - own.stiffness, all.stiffness / 4);
        estimates[i] = sizes[i] ? (double)(filled - 1) * scale * own.pull / others : NAN;
        mean_shift += sizes[i] ? estimates[i] / (double)filled : 0;
    }
    for (size_t i = 0; i < clusters; i++) {
        estimates[i] += centre - mean_shift;
    }
}
