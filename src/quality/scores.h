/* One case's quality, scored a row at a time so that no output need be kept, and then recorded as
 * its figures. A row counts from 0, and may be added to more than once. */
#pragma once

#include "quality/measures.h"
#include "quality/metrics.h"
#include "quality/tally.h"

/* Zero holds none. */
typedef struct {
    im_tally tallies[IM_MEASURE_COUNT];
    /* For a model that gives each row one number: its own, and the reference's. */
    im_tally numbers, reference_numbers;
} im_scores;

/* One choice among classes or tokens, for top-1 agreement and KL divergence. */
void im_scores_add_choice(im_scores *scores, size_t row, const im_softmax *own,
                          const im_softmax *reference);
/* The token that really came next, for perplexity. The reference is scored by this too. */
void im_scores_add_next_token(im_scores *scores, size_t row, const im_softmax *own, size_t token);
void im_scores_add_transcript(im_scores *scores, size_t row, const char *own,
                              const char *reference);
void im_scores_add_signal(im_scores *scores, size_t row, const float *own, const float *reference,
                          size_t count);
/* For the correlation of the ranks that the rows get. */
void im_scores_add_number(im_scores *scores, size_t row, float own, float reference);
/* For a measure that is a plain mean: accuracy, cosine, agreement or rank correlation. */
void im_scores_add(im_scores *scores, im_measure_id measure, size_t row, double score);
void im_scores_free(im_scores *scores);

/* What was scored, for the reports. */
typedef struct {
    const char *kind;   /* of the outputs: "embeddings", "language", "transcripts" and so on */
    const char *output; /* which of them, as in `"hidden", mean over the tokens`; may be NULL */
    const char *data;   /* a file's name */
    bool generated;     /* the inputs were noise */
    /* The caller frees the name. */
    char *(*name_row)(const void *context, size_t row);
    const void *context;
} im_scored;

/* Gives the case its figures and its "quality", with the worst rows. Call it for the reference too,
 * with its own scores twice, once every row has been scored. If a score is NaN or infinite, there
 * is a warning that names its row, and no figure. */
void im_scores_record(const im_scores *scores, const im_scores *reference, const im_scored *scored,
                      im_case *record);

/* The warning for a case that was to be scored and could not be. */
void im_quality_withhold(im_case *record, const char *why);
