#include "quality/scores.h"

#include "analysis/figures.h"

#include <math.h>

enum {
    WORST_ROWS = 5
};

/* Noise below this share of the signal, 150 dB down, is beyond what float32 resolves. */
static const double LEAST_NOISE = 1e-15;

void im_scores_add(im_scores *scores, im_measure_id measure, size_t row, double score)
{
    im_tally_add(&scores->tallies[measure], row, score, 1);
}

void im_scores_add_choice(im_scores *scores, size_t row, const im_softmax *own,
                          const im_softmax *reference)
{
    bool alike = own->count == reference->count;
    im_scores_add(scores, IM_TOP1_AGREEMENT, row, own->top == reference->top);
    im_scores_add(scores, IM_KL_DIVERGENCE, row, alike ? im_kl_divergence(reference, own) : NAN);
}

void im_scores_add_next_token(im_scores *scores, size_t row, const im_softmax *own, size_t token)
{
    im_scores_add(scores, IM_PERPLEXITY, row,
                  token < own->count ? own->log_total - own->logits[token] : NAN);
}

void im_scores_add_transcript(im_scores *scores, size_t row, const char *own, const char *reference)
{
    im_word_errors found = im_word_errors_of(reference, own);
    im_tally_add(&scores->tallies[IM_WORD_ERROR_RATE], row, (double)found.errors,
                 (double)found.words);
}

void im_scores_add_signal(im_scores *scores, size_t row, const float *own, const float *reference,
                          size_t count)
{
    double noise = 0;
    for (size_t i = 0; i < count; i++) {
        double gap = (double)own[i] - reference[i];
        noise += gap * gap;
    }
    im_tally_add(&scores->tallies[IM_SNR], row, noise, im_dot(reference, reference, count));
}

void im_scores_add_number(im_scores *scores, size_t row, float own, float reference)
{
    im_tally_add(&scores->numbers, row, own, 1);
    im_tally_add(&scores->reference_numbers, row, reference, 1);
}

void im_scores_free(im_scores *scores)
{
    for (size_t i = 0; i < IM_MEASURE_COUNT; i++) {
        im_tally_free(&scores->tallies[i]);
    }
    im_tally_free(&scores->numbers);
    im_tally_free(&scores->reference_numbers);
}

void im_quality_withhold(im_case *record, const char *why)
{
    im_case_warn(record, "quality_not_measured", "its quality was not measured: %s", why);
}

static double decibels(double noise_share)
{
    return -10 * log10(noise_share < LEAST_NOISE ? LEAST_NOISE : noise_share);
}

static im_estimate within(im_estimate e, double least, double most)
{
    return (im_estimate){e.value, e.low < least ? least : e.low, e.high > most ? most : e.high};
}

/* The interval is taken on the scale of decibels, where it cannot reach below no noise at all. */
static im_estimate signal_to_noise(const im_tally *tally)
{
    im_estimate noise = im_tally_mean(tally);
    double factor = exp((noise.high - noise.value) / fmax(noise.value, LEAST_NOISE));
    return (im_estimate){decibels(noise.value), decibels(noise.value * factor),
                         decibels(noise.value / factor)};
}

static im_estimate perplexity(const im_tally *tally)
{
    im_estimate loss = im_tally_mean(tally);
    return (im_estimate){exp(loss.value), exp(loss.low), exp(loss.high)};
}

static im_estimate perplexity_difference(const im_tally *tally, const im_tally *reference)
{
    double base = perplexity(reference).value;
    im_estimate gap = im_tally_mean_difference(tally, reference);
    return (im_estimate){base * expm1(gap.value), base * expm1(gap.low), base * expm1(gap.high)};
}

static im_estimate least_of(const im_tally *tally)
{
    double least = NAN;
    for (size_t i = 0; i < tally->count; i++) {
        least = fmin(least, tally->rows[i].sum / tally->rows[i].weight);
    }
    return (im_estimate){least, NAN, NAN};
}

/* The caller frees them. */
static float *numbers_of(const im_tally *tally)
{
    float *numbers = im_alloc(tally->count, sizeof *numbers);
    for (size_t i = 0; i < tally->count; i++) {
        numbers[i] = (float)tally->rows[i].sum;
    }
    return numbers;
}

static im_estimate correlation_of_rows(const im_scores *scores)
{
    size_t count = scores->numbers.count;
    float *own = numbers_of(&scores->numbers);
    float *reference = numbers_of(&scores->reference_numbers);
    double correlation = count > 1 ? im_rank_correlation(own, reference, count) : NAN;
    free(own);
    free(reference);
    return im_rank_estimate(correlation, count);
}

static im_estimate estimate_of(im_measure_id measure, const im_scores *scores,
                               const im_scores *reference)
{
    const im_tally *own = scores->tallies;
    const im_tally *theirs = reference->tallies;
    switch (measure) {
    case IM_ACCURACY_DIFFERENCE:
        return im_tally_share_difference(&own[IM_ACCURACY], &theirs[IM_ACCURACY]);
    case IM_WORD_ERROR_RATE:
    case IM_KL_DIVERGENCE: return within(im_tally_mean(&own[measure]), 0, INFINITY);
    case IM_RANK_CORRELATION:
        return scores->numbers.count ? correlation_of_rows(scores)
                                     : within(im_tally_mean(&own[measure]), -1, 1);
    case IM_COSINE_MEAN: return within(im_tally_mean(&own[measure]), -1, 1);
    case IM_COSINE_WORST: return least_of(&own[IM_COSINE_MEAN]);
    case IM_SNR: return signal_to_noise(&own[measure]);
    case IM_PERPLEXITY: return perplexity(&own[measure]);
    case IM_PERPLEXITY_DIFFERENCE:
        return perplexity_difference(&own[IM_PERPLEXITY], &theirs[IM_PERPLEXITY]);
    default: return im_tally_share(&own[measure]);
    }
}

typedef struct {
    size_t row;
    double harm; /* greater is worse, and 0 is none */
    double value;
} blemish;

static int worst_first(const void *a, const void *b)
{
    const blemish *x = a;
    const blemish *y = b;
    return x->harm != y->harm ? (x->harm < y->harm) - (x->harm > y->harm)
                              : (x->row > y->row) - (x->row < y->row);
}

static json_t *list_worst(blemish *rows, size_t count, const char *by, const im_scored *scored)
{
    json_t *list = json_array();
    qsort(rows, count, sizeof *rows, worst_first);
    for (size_t i = 0; i < IM_MIN(count, WORST_ROWS) && rows[i].harm > 0; i++) {
        char *name = scored->name_row(scored->context, rows[i].row);
        json_array_append_new(list, json_pack("{sI so so}", "index", (json_int_t)rows[i].row,
                                              "name", im_json_from_text(name), by,
                                              im_json_from_number(rows[i].value)));
        free(name);
    }
    free(rows);
    return list;
}

static json_t *worst_by_measure(const im_scores *scores, im_measure_id measure,
                                const im_scored *scored)
{
    const im_tally *tally = &scores->tallies[measure];
    const im_metric *metric = &im_quality_metrics[measure];
    bool falls = measure != IM_SNR && metric->better == IM_HIGHER_IS_BETTER;
    blemish *rows = im_alloc(tally->count, sizeof *rows);
    for (size_t i = 0; i < tally->count; i++) {
        double score = tally->rows[i].sum / tally->rows[i].weight;
        double harm = falls ? 1 - score : score;
        rows[i] = (blemish){i, isnan(harm) ? 0 : harm, measure == IM_SNR ? decibels(score) : score};
    }
    return list_worst(rows, tally->count, metric->key, scored);
}

static json_t *worst_by_rank(const im_scores *scores, const im_scored *scored)
{
    size_t count = scores->numbers.count;
    float *numbers[] = {numbers_of(&scores->numbers), numbers_of(&scores->reference_numbers)};
    double *ranks[] = {im_ranks(numbers[0], count), im_ranks(numbers[1], count)};
    blemish *rows = im_alloc(count, sizeof *rows);
    for (size_t i = 0; i < count; i++) {
        double moved = fabs(ranks[0][i] - ranks[1][i]);
        rows[i] = (blemish){i, moved, moved};
    }
    for (size_t i = 0; i < IM_COUNT(ranks); i++) {
        free(numbers[i]);
        free(ranks[i]);
    }
    return list_worst(rows, count, "places_moved", scored);
}

/* By the finest measure that there is: most rows have the same top-1, but no two the same KL. */
static json_t *worst_rows(const im_scores *scores, const im_scored *scored)
{
    static const im_measure_id finest[] = {IM_WORD_ERROR_RATE, IM_KL_DIVERGENCE,
                                           IM_COSINE_MEAN,     IM_SNR,
                                           IM_TOP1_AGREEMENT,  IM_NEIGHBOUR_AGREEMENT};
    for (size_t i = 0; i < IM_COUNT(finest); i++) {
        if (scores->tallies[finest[i]].count) {
            return worst_by_measure(scores, finest[i], scored);
        }
    }
    return worst_by_rank(scores, scored);
}

/* The tallies of the measures, and then the numbers; NULL past the last. */
static const im_tally *tally_at(const im_scores *scores, size_t index)
{
    return index < IM_MEASURE_COUNT      ? &scores->tallies[index]
         : index == IM_MEASURE_COUNT     ? &scores->numbers
         : index == IM_MEASURE_COUNT + 1 ? &scores->reference_numbers
                                         : NULL;
}

/* Leaving such a row out would flatter the very case that broke on it. */
static bool check_finite(const im_scores *scores, const im_scored *scored, im_error *err)
{
    for (size_t i = 0; tally_at(scores, i); i++) {
        const im_tally *tally = tally_at(scores, i);
        for (size_t row = 0; row < tally->count; row++) {
            if (!isfinite(tally->rows[row].sum + tally->rows[row].weight)) {
                char *name = scored->name_row(scored->context, row);
                im_error_write(err, "on %s, its output or the reference's holds NaN or infinity",
                               name);
                free(name);
                return false;
            }
        }
    }
    return true;
}

static size_t count_rows(const im_scores *scores)
{
    size_t most = 0;
    for (size_t i = 0; tally_at(scores, i); i++) {
        size_t count = 0;
        for (size_t row = 0; row < tally_at(scores, i)->count; row++) {
            count += tally_at(scores, i)->rows[row].scored;
        }
        most = IM_MAX(most, count);
    }
    return most;
}

void im_scores_record(const im_scores *scores, const im_scores *reference, const im_scored *scored,
                      im_case *record)
{
    im_error err = {0};
    if (!check_finite(scores, scored, &err)) {
        im_quality_withhold(record, err.message);
        return;
    }
    bool is_reference = scores == reference;
    json_t *quality =
        json_pack("{ss so so sb sb}", "kind", scored->kind, "output",
                  im_json_from_text(scored->output), "data", im_json_from_text(scored->data),
                  "generated", scored->generated, "reference", is_reference);
    json_object_set_new(record->details, "quality", quality);
    if (count_rows(scores)) {
        im_json_set_int(quality, "rows", (int64_t)count_rows(scores));
    }
    json_object_set_new(quality, "worst", worst_rows(scores, scored));
    for (im_measure_id measure = 0; measure < IM_MEASURE_COUNT; measure++) {
        const im_metric *metric = &im_quality_metrics[measure];
        im_estimate e = estimate_of(measure, scores, reference);
        if (!metric->applies || metric->applies(record)) {
            im_figure_give(record, metric, e.value, e.low, e.high);
        }
    }
}
