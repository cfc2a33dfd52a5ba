#include "analysis/levels.h"

#include "analysis/pairing.h"
#include "base/memory.h"
#include "stats/summary.h"

#include <math.h>

/* A model feels a change of the machine between not at all, if it waits for memory or a GPU, and
 * half as strongly again as the yardstick does. */
#define MOST_EXCESS 0.5
const im_sensitivity im_sensitivity_unknown = {0, 0, 1 + MOST_EXCESS};

/* Repeats whose yardsticks deviate by less than this may differ only by its own noise. */
static const double LEAST_DEVIATION = 0.05;
/* In such deviations: what repeats showed says nothing of a change far beyond theirs. */
static const double FARTHEST_SHIFT = 3;
/* Not the very fastest glance, which may have met a burst of the clock too brief for a call. */
static const double CALMEST_SHARE = 0.02;

enum {
    FEWEST_SLICES = 30,
    FEWEST_REPEATS = 6,
};

/* The logarithms of a time and of the yardstick's. */
typedef struct {
    double time;
    double yardstick;
} point;

/* The caller frees these. */
typedef point *point_maker(const im_case *record, size_t *count);

static void add_slices(const im_repeat *repeat, point **points, size_t *count)
{
    const double *samples = repeat->whole.samples_ns;
    for (size_t i = 0; i < repeat->slice_count; i++) {
        double time = im_slice_log_time(samples, repeat->slices[i].sample_count);
        samples += repeat->slices[i].sample_count;
        *IM_PUSH(*points, *count) =
            (point){time, i < repeat->yardstick_count ? log(repeat->yardstick_ns[i]) : NAN};
    }
}

static point *slices_of(const im_case *record, size_t *count)
{
    point *points = NULL;
    for (size_t i = 0; i < record->repeat_count; i++) {
        add_slices(&record->repeats[i], &points, count);
    }
    return points;
}

/* A repeat is the mean of its slices. Where a neighbour comes and goes, the means of the time and
 * of the yardstick both follow its share; their medians would each leap between two levels. */
static point *repeats_of(const im_case *record, size_t *count)
{
    point *points = NULL;
    for (size_t i = 0; i < record->repeat_count; i++) {
        point *slices = NULL;
        size_t size = 0;
        add_slices(&record->repeats[i], &slices, &size);
        size_t measured = IM_MIN(size, record->repeats[i].yardstick_count);
        point sum = {0};
        for (size_t j = 0; j < size; j++) {
            sum.time += slices[j].time;
            sum.yardstick += j < measured ? slices[j].yardstick : 0;
        }
        *IM_PUSH(points, *count) =
            (point){sum.time / (double)size, sum.yardstick / (double)measured};
        free(slices);
    }
    return points;
}

im_level im_level_of(const im_case *record, double time_weight, double yardstick_weight)
{
    size_t repeats = 0;
    point *points = repeats_of(record, &repeats);
    double *values = im_alloc(repeats, sizeof *values);
    for (size_t i = 0; i < repeats; i++) {
        values[i] = time_weight * points[i].time
                  + (yardstick_weight != 0 ? yardstick_weight * points[i].yardstick : 0);
    }
    im_level found = im_level_from(values, repeats);
    free(values);
    free(points);
    return found;
}

double im_level_at_best(const im_case *record)
{
    double *glances = NULL;
    size_t count = 0;
    for (const im_repeat *r = record->repeats; r < record->repeats + record->repeat_count; r++) {
        for (size_t i = 0; i < r->yardstick_count; i++) {
            *IM_PUSH(glances, count) = r->yardstick_ns[i];
        }
    }
    double best = log(im_stats_select(glances, count, CALMEST_SHARE));
    free(glances);
    return best;
}

/* Sums of squares and products, each case's about its own means. */
typedef struct {
    double yardstick, both, time;
    size_t count;
} moments;

static void add_moments(const im_case *record, point_maker *points_of, moments *sums)
{
    size_t size = 0;
    point *points = points_of(record, &size);
    point mean = {0};
    size_t count = 0;
    for (size_t i = 0; i < size; i++) {
        if (isfinite(points[i].time + points[i].yardstick)) {
            point step = {points[i].time - mean.time, points[i].yardstick - mean.yardstick};
            double share = 1 / (double)++count;
            mean = (point){mean.time + share * step.time, mean.yardstick + share * step.yardstick};
            sums->yardstick += (1 - share) * step.yardstick * step.yardstick;
            sums->both += (1 - share) * step.yardstick * step.time;
            sums->time += (1 - share) * step.time * step.time;
        }
    }
    sums->count += count;
    free(points);
}

/* Of the time on the yardstick, with one slope for both cases. */
typedef struct {
    double slope;
    double error;
    size_t freedom;   /* 0 if there are too few points */
    double deviation; /* the yardstick's */
} line;

static line fit(const im_case *record, const im_case *reference, point_maker *points_of,
                size_t fewest)
{
    moments sums = {0};
    add_moments(record, points_of, &sums);
    add_moments(reference, points_of, &sums);
    if (sums.count < fewest || sums.yardstick < 1e-6) {
        return (line){0};
    }
    size_t freedom = sums.count - 3;
    double slope = sums.both / sums.yardstick;
    double residue = fmax(sums.time - slope * sums.both, 0);
    return (line){slope, sqrt(residue / sums.yardstick / (double)freedom), freedom,
                  sqrt(sums.yardstick / (double)sums.count)};
}

/* One glance at the yardstick is noisy, which flattens the slope of the slices: that is evidence
 * only of how much a case feels at least. A repeat averages the noise out, so the slope of the
 * repeats can also show that it feels less than the yardstick. */
im_sensitivity im_sensitivity_of(const im_case *record, const im_case *reference, double shift)
{
    im_sensitivity felt = {0, 1, im_sensitivity_unknown.most};
    line slices = fit(record, reference, slices_of, FEWEST_SLICES);
    if (slices.slope > 3 * slices.error) {
        felt.least = fmin(slices.slope - 3 * slices.error, 1);
        felt.likely = fmin(fmax(slices.slope, 1), felt.most);
    }
    line repeats = fit(record, reference, repeats_of, FEWEST_REPEATS);
    if (repeats.deviation >= LEAST_DEVIATION && fabs(shift) <= FARTHEST_SHIFT * repeats.deviation) {
        double ceiling = repeats.slope + im_student_critical(0.95, repeats.freedom) * repeats.error;
        felt.likely = fmax(fmin(felt.likely, ceiling), felt.least);
        felt.most = fmin(felt.most, felt.likely + MOST_EXCESS);
    }
    return felt;
}
