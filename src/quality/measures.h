/* How far one output is from another. A NaN among the numbers makes the answer NaN. */
#pragma once

#include <stddef.h>

double im_dot(const float *a, const float *b, size_t count);
/* Two vectors of zeros have a cosine of 1, and one has 0 with any other. */
double im_cosine(const float *a, const float *b, size_t count);

/* The softmax of some logits, of which it keeps no copy. */
typedef struct {
    const float *logits;
    size_t count;
    size_t top;       /* the first of the greatest */
    double log_total; /* a logit less this is the logarithm of its probability */
} im_softmax;

/* A logarithm. One of 0 would make a divergence infinite, so any below 1e-12 counts as that. */
float im_logit_of(double probability);
im_softmax im_softmax_of(const float *logits, size_t count);
/* In nats, weighted by the reference's probabilities. */
double im_kl_divergence(const im_softmax *reference, const im_softmax *other);

/* From 0, and equal values share the mean of their places. The caller frees them. */
double *im_ranks(const float *values, size_t count);
/* Spearman's. Values that are all equal have 1 with their like, and 0 with any others. */
double im_rank_correlation(const float *a, const float *b, size_t count);

typedef struct {
    size_t errors; /* the fewest words to replace, drop and add */
    size_t words;  /* of the reference */
} im_word_errors;

/* Words are parted by white space; letter case and punctuation count. */
im_word_errors im_word_errors_of(const char *reference, const char *text);
