#include "stats/steps.h"

#include "base/memory.h"
#include "stats/ratio.h"
#include "stats/summary.h"

#include <math.h>

enum {
    /* Fewer values at another level are outliers. */
    LEAST_RUN = 3,
    MEDIAN_WIDTH = 2 * LEAST_RUN - 1,
};

/* These were chosen on simulated series; bench/part_trend.py counts their hits and false alarms.
 * A demand is on the square of a t statistic. */
static const double USUAL_DEMAND = 3;
static const double DEMAND_PER_LOG_COUNT = 2;
/* A candidate is judged by a rough idea of the noise, and so must show more. */
static const double CANDIDATE_FACTOR = 1.25;
static const double OUTLIER_DEVIATIONS = 4;
static const double MOST_CORRELATION = 0.8;

typedef struct {
    const im_step_search *search;
    double *values; /* without their outliers, and less the first */
    double *sums;   /* of the values before each */
    double noise;   /* their variance about their levels */
    double demand;
    double bonus; /* for a place where something changed */
    size_t *cuts; /* 0, the steps in order, and the count */
    size_t cut_count;
} finder;

/* From neighbouring values, whose median difference neither steps nor outliers move. */
static double rough_deviation(const double *values, size_t count)
{
    double *gaps = im_alloc(count, sizeof *gaps);
    for (size_t i = 1; i < count; i++) {
        gaps[i - 1] = fabs(values[i] - values[i - 1]);
    }
    /* Three quarters of the gaps between normal values lie within 1.627 deviations. */
    double deviation = im_stats_select(gaps, count - 1, 0.75) / 1.627;
    free(gaps);
    return deviation;
}

/* A running median keeps a step sharp, and so tells an outlier from the start of a new level. */
static void take_values(finder *f, double deviation)
{
    const double *raw = f->search->values;
    size_t count = f->search->count;
    for (size_t i = 0; i < count; i++) {
        size_t first = IM_MIN(i - IM_MIN(i, MEDIAN_WIDTH / 2), count - MEDIAN_WIDTH);
        double median = im_stats_median(raw + first, MEDIAN_WIDTH);
        bool stray = fabs(raw[i] - median) > OUTLIER_DEVIATIONS * deviation;
        f->values[i] = (stray ? median + copysign(deviation, raw[i] - median) : raw[i]) - raw[0];
        f->sums[i + 1] = f->sums[i] + f->values[i];
    }
}

static double level(const finder *f, size_t from, size_t to)
{
    return (f->sums[to] - f->sums[from]) / (double)(to - from);
}

/* Of the difference between the levels on both sides of `at`. */
static double variance(const finder *f, size_t from, size_t at, size_t to)
{
    return f->noise * (1 / (double)(at - from) + 1 / (double)(to - at));
}

static double score(const finder *f, size_t from, size_t at, size_t to)
{
    double step = level(f, at, to) - level(f, from, at);
    bool changed = f->search->changed && f->search->changed[at];
    return fabs(step) < f->search->least_step
             ? 0
             : step * step / variance(f, from, at, to) + (changed ? f->bonus : 0);
}

/* Among the places with `room` values on each side. Returns its score, or 0 if there is none. */
static double best_cut(const finder *f, size_t from, size_t to, size_t room, size_t *at)
{
    double best = 0;
    for (size_t i = from + room; i + room <= to; i++) {
        double own = score(f, from, i, to);
        *at = own > best ? i : *at;
        best = fmax(best, own);
    }
    return best;
}

/* Tries each part of the window that has no step yet. A step at a part's very edge is left to a
 * window that has more of it. */
static void search_window(const finder *f, size_t from, size_t end, bool *is_cut)
{
    for (size_t to = from + 1; to <= end; to++) {
        size_t at = 0;
        if (is_cut[to] || to == end) {
            if (best_cut(f, from, to, 1, &at) > CANDIDATE_FACTOR * f->demand
                && at >= from + LEAST_RUN && at + LEAST_RUN <= to) {
                is_cut[at] = true;
            }
            from = to;
        }
    }
}

/* Looks through windows of every size, the narrow ones first, since two steps in one window can
 * cancel. */
static void find_candidates(finder *f)
{
    size_t count = f->search->count;
    bool *is_cut = im_alloc(count + 1, sizeof *is_cut);
    for (size_t width = 8; width < 4 * count; width *= 2) {
        for (size_t start = 0; start < count; start += width / 4) {
            search_window(f, start, IM_MIN(start + width, count), is_cut);
        }
    }
    for (size_t i = 0; i <= count; i++) {
        if (is_cut[i] || i == 0 || i == count) {
            *IM_PUSH(f->cuts, f->cut_count) = i;
        }
    }
    free(is_cut);
}

static size_t freedom(const finder *f)
{
    return f->search->count - (f->cut_count - 1);
}

/* A machine's speed wanders, so neighbouring values stray together, and a level is known less well
 * than their number suggests. */
static void learn_noise(finder *f)
{
    double squares = 0;
    double products = 0;
    for (size_t i = 1; i < f->cut_count; i++) {
        double centre = level(f, f->cuts[i - 1], f->cuts[i]);
        for (size_t j = f->cuts[i - 1]; j < f->cuts[i]; j++) {
            double own = f->values[j] - centre;
            squares += own * own;
            products += j > f->cuts[i - 1] ? own * (f->values[j - 1] - centre) : 0;
        }
    }
    double correlation = squares > 0 ? fmin(fmax(products / squares, 0), MOST_CORRELATION) : 0;
    f->noise = fmax(squares / (double)freedom(f) * (1 + correlation) / (1 - correlation), 1e-18);
}

static double score_of_cut(const finder *f, size_t index)
{
    return score(f, f->cuts[index - 1], f->cuts[index], f->cuts[index + 1]);
}

/* Drops each step that falls short and is weaker than its neighbours, which may stand without it.
 */
static bool drop_weakest(finder *f)
{
    /* With few values the noise itself is uncertain. */
    double d = (double)freedom(f);
    double demand = d * expm1(f->demand / (d - 0.5));
    double *scores = im_alloc(f->cut_count, sizeof *scores);
    for (size_t i = 0; i < f->cut_count; i++) {
        scores[i] = i && i + 1 < f->cut_count ? score_of_cut(f, i) : INFINITY;
    }
    size_t kept = 0;
    bool dropped = false;
    for (size_t i = 0; i < f->cut_count; i++) {
        dropped = !dropped && isfinite(scores[i]) && scores[i] < demand
               && scores[i] <= fmin(scores[i - 1], scores[i + 1]);
        f->cuts[kept] = f->cuts[i];
        kept += !dropped;
    }
    free(scores);
    dropped = kept < f->cut_count;
    f->cut_count = kept;
    return dropped;
}

/* The best score alone often lies at the edge of the places that fit. This is their median, each
 * weighted by its likelihood. */
static size_t likely_place(const finder *f, size_t from, size_t at, size_t to)
{
    double best = best_cut(f, from, to, LEAST_RUN, &at);
    double total = 0;
    for (size_t i = from + LEAST_RUN; i + LEAST_RUN <= to; i++) {
        total += exp((score(f, from, i, to) - best) / 2);
    }
    size_t median = at;
    double sum = 0;
    for (size_t i = from + LEAST_RUN; i + LEAST_RUN <= to && sum < total / 2; i++) {
        sum += exp((score(f, from, i, to) - best) / 2);
        median = i;
    }
    return score(f, from, median, to) > 0 ? median : at;
}

static void settle(finder *f)
{
    do {
        for (size_t i = 1; i + 1 < f->cut_count; i++) {
            best_cut(f, f->cuts[i - 1], f->cuts[i + 1], LEAST_RUN, &f->cuts[i]);
        }
        learn_noise(f);
    } while (drop_weakest(f));
    for (size_t i = 1; i + 1 < f->cut_count; i++) {
        f->cuts[i] = likely_place(f, f->cuts[i - 1], f->cuts[i], f->cuts[i + 1]);
    }
}

/* As if half of all steps came where something is known to have changed. */
static double bonus_of(const im_step_search *search)
{
    double changes = 0;
    for (size_t i = 0; search->changed && i < search->count; i++) {
        changes += search->changed[i];
    }
    return changes ? fmax(2 * log((double)search->count / changes / 2), 0) : 0;
}

im_step *im_find_steps(const im_step_search *search, size_t *count)
{
    im_step *steps = NULL;
    *count = 0;
    if (search->count < (size_t)2 * LEAST_RUN) {
        return NULL;
    }
    double deviation = rough_deviation(search->values, search->count);
    finder f = {search,
                im_alloc(search->count, sizeof *f.values),
                im_alloc(search->count + 1, sizeof *f.sums),
                fmax(deviation * deviation, 1e-18),
                USUAL_DEMAND + DEMAND_PER_LOG_COUNT * log((double)search->count)
                    + search->strictness,
                .bonus = bonus_of(search)};
    take_values(&f, deviation);
    find_candidates(&f);
    settle(&f);
    double critical = im_student_critical(0.95, IM_MIN(freedom(&f), 200));
    for (size_t i = 1; i + 1 < f.cut_count; i++) {
        const size_t *c = &f.cuts[i];
        *IM_PUSH(steps, *count) = (im_step){*c, search->values[0] + level(&f, c[-1], *c),
                                            search->values[0] + level(&f, *c, c[1]),
                                            critical * sqrt(variance(&f, c[-1], *c, c[1]))};
    }
    free(f.values);
    free(f.sums);
    free(f.cuts);
    return steps;
}
