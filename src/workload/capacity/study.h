/* What is known of the cases at one point of the sweep, which its search and its rates share. */
#pragma once

#include "measure/supervisor/measure.h"
#include "workload/capacity/forecast.h"

/* One setting under one load, in a fresh crew for each of the load's parts. */
typedef struct {
    im_setting *setting;
    im_load load;       /* with no rate, the crews run flat out */
    double flat_out_ns; /* for this long each, or with 0 for the load's count */
    struct im_part {
        im_trial trial;
        im_series loading;
        uint64_t peak_bytes;
    } *parts;
    size_t part_count; /* those that were served */
    im_trial all;
    bool overloaded;
    bool ends_when_missed; /* as soon as no further part could bring it within the goal */
} im_attempt;

/* One case: a model on a runtime, and the settings among which it may choose. */
typedef struct {
    size_t model; /* the same for those that differ only in listed settings */
    im_batch_job batches[IM_MOST_BATCH_SHAPES]; /* in rising order; the first's job is loaded */
    size_t batch_count;
    double warm_ns;
    im_layout *layouts;
    size_t layout_count;
    size_t *batch_sizes; /* each is among `batches` */
    size_t batch_size_count;
    bool batches_given; /* else those that fail or cannot help are dropped */

    im_status status; /* of a failure that leaves nothing to measure */
    im_error error;
    im_setting *settings; /* those that the survey could run */
    size_t setting_count;
    json_t *dropped;       /* why it could not run others */
    im_attempt **attempts; /* all that were made, since settings borrow their times */
    size_t attempt_count;

    /* In the group that was measured last; NaN if it is unknown or withheld. */
    double served_per_second;
    /* What the search found; NaN without one. */
    im_setting *winner;
    im_ratio capacity;
} im_contender;

typedef struct {
    im_contender *contenders; /* one for each case of its groups */
    size_t count;
    bool surveyed;
    const im_arrivals *arrivals;
    im_goal goal;
    int64_t batch_wait_ns;
    const im_method *method;
    const im_cores *cores;

    /* Of the group that is being measured. */
    im_group *group;
    const im_limits *limits;
    const im_progress *progress;
    double budget_ns;
    int64_t start_ns;
} im_study;

/* How many fresh crews an interval rests on. */
size_t im_study_repeats(const im_study *study);
void im_study_tell(const im_study *study, const char *doing);
/* Long enough to stand for the long run in a forecast. The caller frees its gaps. */
im_load im_study_long_run(const im_study *study);

/* With nothing found yet. */
im_contender im_contender_of(size_t model);
/* The contender keeps it. */
im_attempt *im_contender_add_attempt(im_contender *contender, im_setting *setting);
void im_contender_free(im_contender *contender);
