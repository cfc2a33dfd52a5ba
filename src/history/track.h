/* One figure of one series over time: its steps, its spread, and what explains a change. */
#pragma once

#include "history/history.h"
#include "stats/steps.h"

typedef struct {
    const im_metric *metric;
    const im_past_point **points; /* those that have the figure */
    double *values;
    size_t count;
    double *logs; /* NULL unless all values are positive; without them there are no steps */
    im_step *steps;
    size_t step_count;
} im_track;

/* Points from `from` up to `to`. */
typedef struct {
    size_t from, to;
} im_stretch;

/* `threshold` is the least step, as a fraction. */
im_track im_track_of(const im_past_series *series, size_t metric, double threshold);
void im_track_free(im_track *track);

/* Of the level with this number, from 0 to the count of steps. */
im_stretch im_track_level(const im_track *track, size_t level);
/* Of their logarithms. */
double im_track_centre(const im_track *track, im_stretch stretch);
/* The deviation of the logarithms about their levels, over the latest points before `end`. NaN with
 * no degree of freedom. */
double im_track_spread(const im_track *track, size_t end, size_t *freedom);

/* Why the figure went from one stretch to a later one by `change`, a logarithm: "machine", "model",
 * "runtime", "settings" or "unknown". `evidence` gets a phrase. */
const char *im_track_cause(const im_track *track, im_stretch before, im_stretch after,
                           double change, im_buffer *evidence);
