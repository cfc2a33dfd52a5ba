/* Judges the time that a worker claims for a call by the supervisor's own clock.
 *
 * The outside clock runs from before the worker is woken until it has been told to stop again, so
 * it always shows more. The usual excess is learnt from the baselines. Noise can only add to it,
 * which is why a large excess makes a claim doubtful, and only one that waiting for a core does not
 * explain, call after call, makes it false. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    double claimed_ns;
    double outside_ns;
    double queued_ns; /* how long the two processes waited for a core meanwhile */
} im_clock_reading;

/* The readings of one sample. Zero has none. */
typedef struct {
    size_t attempts;
    size_t unexplained;
    double counted_ns; /* the time that stands */
} im_claim_record;

typedef enum {
    IM_CLAIM_CONFIRMED,
    IM_CLAIM_DOUBTFUL, /* make the call again */
    IM_CLAIM_REPLACED, /* by the outside clock's time */
    IM_CLAIM_FALSE,
} im_claim_status;

/* By how much the outside clock may exceed a claim that it confirms. */
double im_outside_allowance_ns(double claimed_ns, double usual_excess_ns);

im_claim_status im_outside_judge(im_claim_record *record, im_clock_reading reading,
                                 double usual_excess_ns);
