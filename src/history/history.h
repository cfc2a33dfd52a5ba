/* Many results, reduced to their figures and sorted into series. No samples are kept. */
#pragma once

#include "result/result.h"

typedef struct {
    char *file;
    size_t file_index;
    char *time;     /* UTC, as in a result; empty if it has none */
    json_t *labels; /* its "tags" and its "commit" */
    size_t rank;    /* its place in time */
} im_past_run;

/* One case in one run. */
typedef struct {
    const im_past_run *run;
    const char *trouble; /* why it has no figures; else NULL */
    bool failed;
    /* What may have changed it: "model", "runtime", "settings" and "system". Points that are alike
     * in all of those share one object. */
    const json_t *facts;
    double yardstick; /* the logarithm of its time; these three may be NaN */
    double busy;      /* the logarithm of the cores that it kept busy */
    double other_load;
    double work;    /* see analysis/work.h */
    double *values; /* for the first of its series' metrics; NaN where it has none */
    size_t value_count;
} im_past_point;

/* One case on one machine. */
typedef struct {
    char *name;
    char *machine;       /* for people */
    char *machine_id;    /* see host/system.h */
    json_t *params;      /* its first point's */
    const char *leading; /* the key of the figure that its verdicts are about */
    const im_metric **metrics;
    size_t metric_count;
    im_past_point *points; /* in order of time */
    size_t count;
} im_past_series;

typedef struct {
    im_past_run **runs; /* in order of time, or else as they were named */
    size_t run_count;
    im_past_series *series;
    size_t series_count;
    json_t *passed_over; /* [{"file", "reason"}] */
    /* The file that was written last, if it is one of those. */
    const char *newest_is_damaged;

    json_t *index; /* from each name and id to its series */
    json_t *facts;
    im_metric **foreign; /* those that only the files tell of */
    size_t foreign_count;
} im_history;

/* A folder stands for the .json files in it and below it. Free the history even on failure, which
 * is that a path is not there, or that no result is. */
bool im_history_read(const json_t *paths, im_history *history, im_error *err);
/* NaN if it has no such figure. */
double im_past_value(const im_past_point *point, size_t metric);
void im_history_free(im_history *history);
