#include "quality/tally.h"

#include "base/memory.h"
#include "stats/ratio.h"

#include <math.h>

static const double LEVEL = 0.95;
static const double NORMAL_CRITICAL = 1.959963984540054;

void im_tally_add(im_tally *tally, size_t row, double sum, double weight)
{
    while (tally->count <= row) {
        (void)IM_PUSH(tally->rows, tally->count);
    }
    im_score *score = &tally->rows[row];
    *score = (im_score){score->sum + sum, score->weight + weight, true};
}

void im_tally_free(im_tally *tally)
{
    free(tally->rows);
    *tally = (im_tally){0};
}

typedef struct {
    double mean;
    double error; /* the mean's standard error */
    size_t count;
    bool hits_or_misses; /* every row is one trial */
} moments;

static moments moments_of(const im_tally *tally)
{
    moments m = {.hits_or_misses = true};
    double weight = 0;
    for (size_t i = 0; i < tally->count; i++) {
        const im_score *row = &tally->rows[i];
        m.mean += row->sum;
        weight += row->weight;
        m.count += row->scored;
        m.hits_or_misses &= !row->scored || row->weight == 1;
    }
    m.mean /= weight;
    double squares = 0;
    for (size_t i = 0; i < tally->count; i++) {
        squares += pow(tally->rows[i].sum - m.mean * tally->rows[i].weight, 2);
    }
    m.error = sqrt(squares * (double)m.count / ((double)m.count - 1)) / weight;
    return m;
}

im_estimate im_tally_mean(const im_tally *tally)
{
    moments m = moments_of(tally);
    double margin = m.count < 2 ? NAN : im_student_critical(LEVEL, m.count - 1) * m.error;
    return (im_estimate){m.mean, m.mean - margin, m.mean + margin};
}

/* Rows of several trials count as the number of independent ones that would vary as much. */
im_estimate im_tally_share(const im_tally *tally)
{
    moments m = moments_of(tally);
    if (m.count < 2) {
        return (im_estimate){m.mean, NAN, NAN};
    }
    double spread = m.mean * (1 - m.mean);
    double trials = 0;
    for (size_t i = 0; i < tally->count; i++) {
        trials += tally->rows[i].weight;
    }
    bool clustered = !m.hits_or_misses && spread > 0;
    trials = clustered ? fmin(trials, spread / (m.error * m.error)) : (double)m.count;
    double z = clustered ? im_student_critical(LEVEL, m.count - 1) : NORMAL_CRITICAL;
    double pull = z * z / trials;
    double centre = (m.mean + pull / 2) / (1 + pull);
    double margin = sqrt(pull * (spread + pull / 4)) / (1 + pull);
    return (im_estimate){m.mean, m.mean > 0 ? centre - margin : 0,
                         m.mean < 1 ? centre + margin : 1};
}

static im_tally differences(const im_tally *tally, const im_tally *reference)
{
    im_tally gaps = {0};
    for (size_t i = 0; i < IM_MAX(tally->count, reference->count); i++) {
        im_score ours = i < tally->count ? tally->rows[i] : (im_score){0};
        im_score theirs = i < reference->count ? reference->rows[i] : (im_score){0};
        if (ours.scored || theirs.scored) {
            im_tally_add(&gaps, i, ours.weight == theirs.weight ? ours.sum - theirs.sum : NAN,
                         ours.weight);
        }
    }
    return gaps;
}

im_estimate im_tally_mean_difference(const im_tally *tally, const im_tally *reference)
{
    im_tally gaps = differences(tally, reference);
    im_estimate estimate = im_tally_mean(&gaps);
    im_tally_free(&gaps);
    return estimate;
}

/* One more gain and one more loss than were seen give it a width even if no row changed. */
im_estimate im_tally_share_difference(const im_tally *tally, const im_tally *reference)
{
    im_tally gaps = differences(tally, reference);
    moments m = moments_of(&gaps);
    double changed = 2;
    for (size_t i = 0; i < gaps.count; i++) {
        changed += fabs(gaps.rows[i].sum);
    }
    im_tally_free(&gaps);
    double count = (double)m.count + 2;
    double centre = m.mean * (double)m.count / count;
    double margin = NORMAL_CRITICAL * sqrt((changed / count - centre * centre) / count);
    return m.count < 2 ? (im_estimate){m.mean, NAN, NAN}
                       : (im_estimate){m.mean, fmax(centre - margin, -1), fmin(centre + margin, 1)};
}

im_estimate im_rank_estimate(double correlation, size_t count)
{
    double margin =
        count < 4
            ? NAN
            : NORMAL_CRITICAL * sqrt((1 + correlation * correlation / 2) / (double)(count - 3));
    return (im_estimate){correlation, tanh(atanh(correlation) - margin),
                         tanh(atanh(correlation) + margin)};
}
