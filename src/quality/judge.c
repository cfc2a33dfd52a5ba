#include "quality/judge.h"

#include "base/str.h"

#include <math.h>
#include <string.h>

static IM_PRINTF(2, 3) void refuse_labels(im_judge *judge, const char *format, ...)
{
    im_buffer why = {0};
    va_list args;
    va_start(args, format);
    im_buffer_vprintf(&why, format, args);
    va_end(args);
    judge->labels_unused = im_buffer_take(&why);
    judge->labels = NULL;
    im_tally_free(&judge->scores.tallies[IM_ACCURACY]);
}

/* `count` is that of the classes, or 0 if the output does not show it. */
static void add_class(im_judge *judge, size_t row, double chosen, size_t count)
{
    const im_answer_key *label = &judge->labels[row];
    if (isnan(label->number)) {
        refuse_labels(judge, "\"%s\" is not a class's number; give numbers from 0", label->text);
    } else if (count && (label->number < 0 || label->number >= (double)count)) {
        refuse_labels(judge, "\"%s\" is not one of its %zu classes; give numbers from 0 to %zu",
                      label->text, count, count - 1);
    } else {
        im_scores_add(&judge->scores, IM_ACCURACY, row,
                      isnan(chosen) ? NAN : chosen == label->number);
    }
}

static void add_label(im_judge *judge, size_t row, const im_reading *own)
{
    im_output_kind kind = judge->reader.kind;
    if (kind == IM_OUTPUT_TRANSCRIPTS) {
        im_scores_add(&judge->scores, IM_ACCURACY, row,
                      im_word_errors_of(judge->labels[row].text, own->text).errors == 0);
    } else if (kind == IM_OUTPUT_CLASSES && own->positions == 1) {
        add_class(judge, row, im_reading_class(own, 0), own->are_ids ? 0 : own->width);
    } else if (kind == IM_OUTPUT_CLASSES) {
        refuse_labels(judge, "it gives a class for each of %zu positions, and a row has one label",
                      own->positions);
    } else if (kind != IM_OUTPUT_SCORES) {
        refuse_labels(judge, "its output was read as %s; if it is classes, add --quality classes",
                      im_output_kind_name(kind));
    }
}

static void add_choices(im_scores *scores, size_t row, const im_reading *own,
                        const im_reading *reference)
{
    bool ids = own->are_ids || reference->are_ids;
    for (size_t i = 0; i < own->positions; i++) {
        if (ids) {
            double gap = im_reading_class(own, i) - im_reading_class(reference, i);
            im_scores_add(scores, IM_TOP1_AGREEMENT, row, isnan(gap) ? NAN : gap == 0);
        } else {
            im_scores_add_choice(scores, row, &own->choices[i], &reference->choices[i]);
        }
    }
}

static bool check_sizes(const im_reading *own, const im_reading *reference, im_error *err)
{
    return (own->positions == reference->positions
            && (own->width == reference->width || own->are_ids || reference->are_ids))
        || im_fail(err,
                   "it gives %zu numbers where the reference gives %zu; check that both do the "
                   "same job",
                   own->positions * own->width, reference->positions * reference->width);
}

/* Embeddings of another width still have neighbours to agree on. */
static bool add_embedding(im_judge *judge, size_t row, const im_reading *own,
                          const im_reading *reference, im_error *err)
{
    if (judge->pool.width && judge->pool.width != own->width) {
        return im_fail(err,
                       "its embeddings are of %zu numbers, and then of %zu; give --quality "
                       "signal, or another --quality-output",
                       judge->pool.width, own->width);
    }
    im_pool_add(&judge->pool, row, own->values, own->width);
    if (!isfinite(im_dot(own->values, own->values, own->width))) {
        im_scores_add(&judge->scores, IM_COSINE_MEAN, row, NAN);
    } else if (reference && reference->width == own->width) {
        im_scores_add(&judge->scores, IM_COSINE_MEAN, row,
                      im_cosine(own->values, reference->values, own->width));
    }
    return true;
}

static void add_agreement(im_judge *judge, size_t row, const im_reading *own,
                          const im_reading *reference)
{
    im_scores *scores = &judge->scores;
    im_output_kind kind = judge->reader.kind;
    if (kind == IM_OUTPUT_TRANSCRIPTS) {
        im_scores_add_transcript(scores, row, own->text, reference->text);
    } else if (kind == IM_OUTPUT_SIGNAL) {
        im_scores_add_signal(scores, row, own->values, reference->values,
                             own->positions * own->width);
    } else if (kind != IM_OUTPUT_SCORES) {
        add_choices(scores, row, own, reference);
    }
    /* Two classes have no order but the top-1. */
    if (kind == IM_OUTPUT_CLASSES && own->width > 2 && reference->width > 2
        && own->positions == 1) {
        im_scores_add(scores, IM_RANK_CORRELATION, row,
                      im_rank_correlation(own->values, reference->values, own->width));
    }
}

bool im_judge_add(im_judge *judge, size_t row, const im_reading *own, const im_reading *reference,
                  im_error *err)
{
    if (judge->labels) {
        add_label(judge, row, own);
    }
    if (judge->reader.kind == IM_OUTPUT_EMBEDDINGS) {
        return add_embedding(judge, row, own, reference, err);
    }
    if (reference && !check_sizes(own, reference, err)) {
        return false;
    }
    if (reference) {
        add_agreement(judge, row, own, reference);
    }
    if (judge->reader.kind == IM_OUTPUT_SCORES) {
        im_scores_add_number(&judge->scores, row, own->values[0],
                             (reference ? reference : own)->values[0]);
    }
    for (size_t i = 0; own->next && own->choices && i < own->positions; i++) {
        if (own->next[i] >= 0) {
            im_scores_add_next_token(&judge->scores, row, &own->choices[i], (size_t)own->next[i]);
        }
    }
    return true;
}

static bool are_probabilities(const im_judge *judge)
{
    const im_tally *numbers = &judge->scores.numbers;
    bool are = !strcasestr(judge->reader.name, "logit");
    for (size_t i = 0; i < numbers->count; i++) {
        are = are && numbers->rows[i].sum >= 0 && numbers->rows[i].sum <= 1;
    }
    return are;
}

static im_softmax no_or_yes(double probability, float logits[2])
{
    logits[0] = im_logit_of(1 - probability);
    logits[1] = im_logit_of(probability);
    return im_softmax_of(logits, 2);
}

/* Only all the rows together show whether a lone number is a probability, and so a choice between
 * two classes. Against labels, any other is taken for a logit. */
static void add_decisions(im_judge *judge, const im_judge *reference)
{
    im_scores *scores = &judge->scores;
    bool probabilities = are_probabilities(reference);
    for (size_t row = 0; row < scores->numbers.count; row++) {
        double number = scores->numbers.rows[row].sum;
        float logits[2][2];
        im_softmax own = no_or_yes(number, logits[0]);
        im_softmax theirs = no_or_yes(scores->reference_numbers.rows[row].sum, logits[1]);
        if (probabilities && judge != reference) {
            im_scores_add_choice(scores, row, &own, &theirs);
        }
        if (judge->labels) {
            add_class(judge, row, number > (probabilities ? 0.5 : 0), 2);
        }
    }
}

void im_judge_record(im_judge *judge, const im_judge *reference, im_scored scored, im_case *record)
{
    char *output = im_reader_describe(&judge->reader);
    scored.kind = im_output_kind_name(judge->reader.kind);
    scored.output = output;
    add_decisions(judge, reference);
    im_scores_record(&judge->scores, &reference->scores, &scored, record);
    if (judge->labels_unused) {
        im_case_warn(record, "labels_unused", "--labels gave it no accuracy: %s",
                     judge->labels_unused);
    }
    free(output);
}

void im_judge_free(im_judge *judge)
{
    im_reader_free(&judge->reader);
    im_scores_free(&judge->scores);
    im_pool_free(&judge->pool);
    free(judge->labels_unused);
    *judge = (im_judge){0};
}
