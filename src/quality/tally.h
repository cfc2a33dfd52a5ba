/* One measure's scores, row by row, and their mean with a 95% interval. Rows are the independent
 * units: the tokens of one text are not independent of each other. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* A row's score is sum / weight: its errors over its words, say. */
typedef struct {
    double sum;
    double weight;
    bool scored;
} im_score;

/* Zero holds none. */
typedef struct {
    im_score *rows;
    size_t count;
} im_tally;

/* The bounds are NaN for fewer than two rows, and the value for none. */
typedef struct {
    double value, low, high;
} im_estimate;

/* Adds to what the row has already. */
void im_tally_add(im_tally *tally, size_t row, double sum, double weight);
void im_tally_free(im_tally *tally);

/* The total of the sums over that of the weights, with Student's interval. */
im_estimate im_tally_mean(const im_tally *tally);
/* The same for hits among trials, with Wilson's interval, which has a width even if none missed. */
im_estimate im_tally_share(const im_tally *tally);

/* These take two tallies of the same rows with the same weights, and pair them row by row. */
im_estimate im_tally_mean_difference(const im_tally *tally, const im_tally *reference);
/* For rows that are each a hit or a miss; Bonett and Price's interval. */
im_estimate im_tally_share_difference(const im_tally *tally, const im_tally *reference);

/* Spearman's correlation of so many rows, with Bonett and Wright's interval. */
im_estimate im_rank_estimate(double correlation, size_t count);
