/* What a crew did with one queue, or several crews together. */
#pragma once

#include "measure/worker/queue.h"

/* Nanoseconds. */
typedef struct {
    double *items;
    size_t count;
} im_times;

typedef struct {
    /* Of each request in order, or of a random sample of very many. */
    im_times response, service, late;
    im_times calls[IM_MOST_BATCH_SHAPES]; /* by the queue's shapes; likewise */
    double served;                        /* requests, in so long: */
    double span_ns;
    bool overrun;
} im_trial;

/* Leaves out the first `lead_in` requests, unless no others were served. */
im_trial im_trial_read(const im_queue *queue, size_t lead_in);
void im_trial_add(im_trial *all, const im_trial *part);
double im_trial_rate(const im_trial *trial);
/* How much the instances' late waking added to the mean or the p99 response, if that spoils them;
 * else 0. */
double im_trial_spoilt_by_ns(const im_trial *trial);
void im_trial_free(im_trial *trial);

double im_times_mean(im_times times);
double im_times_percentile(im_times times, double share);
