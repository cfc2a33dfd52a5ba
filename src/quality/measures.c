#include "quality/measures.h"

#include "base/memory.h"

#include <math.h>
#include <string.h>

enum {
    LANES = 8
};

/* Several sums at once, which a compiler may then put in one register. */
double im_dot(const float *a, const float *b, size_t count)
{
    double sums[LANES] = {0};
    size_t whole = count - count % LANES;
    for (size_t i = 0; i < whole; i += LANES) {
        for (size_t lane = 0; lane < LANES; lane++) {
            sums[lane] += (double)a[i + lane] * b[i + lane];
        }
    }
    double total = 0;
    for (size_t lane = 0; lane < LANES; lane++) {
        total +=
            sums[lane] + (whole + lane < count ? (double)a[whole + lane] * b[whole + lane] : 0);
    }
    return total;
}

static double correlation(double products, double squares, double other_squares)
{
    double norms = sqrt(squares * other_squares);
    return !isfinite(norms) ? NAN
         : norms == 0       ? squares == other_squares
                            : fmax(-1, fmin(1, products / norms));
}

double im_cosine(const float *a, const float *b, size_t count)
{
    return correlation(im_dot(a, b, count), im_dot(a, a, count), im_dot(b, b, count));
}

float im_logit_of(double probability)
{
    const double least = 1e-12;
    return (float)log(probability < least ? least : probability);
}

im_softmax im_softmax_of(const float *logits, size_t count)
{
    size_t top = 0;
    for (size_t i = 1; i < count; i++) {
        top = logits[i] > logits[top] ? i : top;
    }
    double total = 0;
    for (size_t i = 0; i < count; i++) {
        total += expf(logits[i] - logits[top]);
    }
    return (im_softmax){logits, count, top, count ? logits[top] + log(total) : NAN};
}

double im_kl_divergence(const im_softmax *reference, const im_softmax *other)
{
    const float *ours = reference->logits;
    double total = 0;
    double gaps = 0;
    for (size_t i = 0; i < reference->count; i++) {
        double weight = expf(ours[i] - ours[reference->top]);
        total += weight;
        gaps += weight > 0 ? weight * ((double)ours[i] - other->logits[i]) : 0;
    }
    double divergence = gaps / total - reference->log_total + other->log_total;
    return divergence < 0 ? 0 : divergence;
}

typedef struct {
    float value;
    size_t place;
} entry;

static int by_value(const void *a, const void *b)
{
    float x = ((const entry *)a)->value;
    float y = ((const entry *)b)->value;
    return isnan(x) || isnan(y) ? !!isnan(x) - !!isnan(y) : (x > y) - (x < y);
}

double *im_ranks(const float *values, size_t count)
{
    entry *sorted = im_alloc(count, sizeof *sorted);
    double *ranks = im_alloc(count, sizeof *ranks);
    for (size_t i = 0; i < count; i++) {
        sorted[i] = (entry){values[i], i};
    }
    qsort(sorted, count, sizeof *sorted, by_value);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && by_value(&sorted[first], &sorted[end]) == 0) {
            end++;
        }
        for (size_t i = first; i < end; i++) {
            ranks[sorted[i].place] = isnan(sorted[i].value) ? NAN : (double)(first + end - 1) / 2;
        }
    }
    free(sorted);
    return ranks;
}

double im_rank_correlation(const float *a, const float *b, size_t count)
{
    double *ranks[] = {im_ranks(a, count), im_ranks(b, count)};
    double middle = ((double)count - 1) / 2;
    double products = 0;
    double squares[2] = {0};
    for (size_t i = 0; i < count; i++) {
        double x = ranks[0][i] - middle;
        double y = ranks[1][i] - middle;
        products += x * y;
        squares[0] += x * x;
        squares[1] += y * y;
    }
    free(ranks[0]);
    free(ranks[1]);
    return correlation(products, squares[0], squares[1]);
}

static im_bytes *words_of(const char *text, size_t *count)
{
    static const char spaces[] = " \t\n\v\f\r";
    im_bytes *words = NULL;
    for (text += strspn(text, spaces); *text; text += strspn(text, spaces)) {
        size_t length = strcspn(text, spaces);
        *IM_PUSH(words, *count) = (im_bytes){(const uint8_t *)text, length};
        text += length;
    }
    return words;
}

/* Levenshtein's table, of which one row is kept. */
im_word_errors im_word_errors_of(const char *reference, const char *text)
{
    size_t wanted_count = 0;
    size_t count = 0;
    im_bytes *wanted = words_of(reference, &wanted_count);
    im_bytes *words = words_of(text, &count);
    size_t *costs = im_alloc(count + 1, sizeof *costs);
    for (size_t j = 0; j <= count; j++) {
        costs[j] = j;
    }
    for (size_t i = 0; i < wanted_count; i++) {
        size_t diagonal = costs[0]++;
        for (size_t j = 0; j < count; j++) {
            size_t replaced = diagonal
                            + (words[j].size != wanted[i].size
                               || memcmp(words[j].data, wanted[i].data, words[j].size) != 0);
            size_t skipped = IM_MIN(costs[j], costs[j + 1]) + 1;
            diagonal = costs[j + 1];
            costs[j + 1] = IM_MIN(replaced, skipped);
        }
    }
    im_word_errors found = {costs[count], wanted_count};
    free(costs);
    free(words);
    free(wanted);
    return found;
}
