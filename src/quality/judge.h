/* Scores one case's readings, by the measures that suit their kind, against the reference's and
 * against the rows' labels. */
#pragma once

#include "quality/neighbours.h"
#include "quality/reading.h"
#include "quality/scores.h"

/* A row's right answer. */
typedef struct {
    char *text;
    double number; /* of the class; NaN if the text names none */
} im_answer_key;

/* The caller sets the reader's first fields and the labels. */
typedef struct {
    im_reader reader;
    const im_answer_key *labels; /* one for each row, or NULL */
    im_scores scores;
    im_pool pool;
    char *labels_unused; /* why they do not suit the output */
} im_judge;

/* `reference` is NULL for the reference itself. Fails if the two cannot be compared. */
bool im_judge_add(im_judge *judge, size_t row, const im_reading *own, const im_reading *reference,
                  im_error *err);
/* After the last row, and the last pool. For the reference, both judges are the same. */
void im_judge_record(im_judge *judge, const im_judge *reference, im_scored scored, im_case *record);
void im_judge_free(im_judge *judge);
