#include "history/track.h"

#include "analysis/changes.h"
#include "base/str.h"
#include "stats/summary.h"

#include <math.h>
#include <string.h>

enum {
    /* A machine's spread changes over the months. */
    POINTS_FOR_SPREAD = 50,
    POINTS_BESIDE_A_STEP = 20,
    POINTS_TO_TELL_OUTLIERS = 12,
};

/* Of the distance from their level that nine points in ten keep within. */
static const double OUTLIER_FACTOR = 2;
/* A case has many figures, and they would raise many false alarms if each were searched as keenly
 * as the one that its verdicts are about. */
static const double MINOR_STRICTNESS = 14;
/* Of a change, the share that the machine's own must come to, for it to get the blame; and the
 * share if the software changed too. */
static const double MACHINE_SHARE = 0.5;
static const double MACHINE_SHARE_DESPITE_CHANGES = 0.8;
static const double NOTABLE_LOAD = 0.1;
/* Below this share of a core, a case waits by its nature, as for a GPU. */
static const double COMPUTING_SHARE = 0.8;

static void find_steps(im_track *track, bool leading, double threshold)
{
    bool *changed = im_alloc(track->count, sizeof *changed);
    track->logs = im_alloc(track->count, sizeof *track->logs);
    for (size_t i = 0; i < track->count; i++) {
        track->logs[i] = log(track->values[i]);
        changed[i] = i && track->points[i]->facts != track->points[i - 1]->facts;
    }
    /* The slowest call grows with the number of calls. */
    if (track->metric != &im_statistics[IM_MAX_CALL]) {
        track->steps =
            im_find_steps(&(im_step_search){track->logs, track->count, changed, log1p(threshold),
                                            leading ? 0 : MINOR_STRICTNESS},
                          &track->step_count);
    }
    free(changed);
}

im_track im_track_of(const im_past_series *series, size_t metric, double threshold)
{
    im_track track = {series->metrics[metric], im_alloc(series->count, sizeof(im_past_point *)),
                      .values = im_alloc(series->count, sizeof(double))};
    bool positive = true;
    for (size_t i = 0; i < series->count; i++) {
        double value = im_past_value(&series->points[i], metric);
        if (isfinite(value)) {
            positive &= value > 0;
            track.points[track.count] = &series->points[i];
            track.values[track.count++] = value;
        }
    }
    if (positive) {
        find_steps(&track, im_str_equal(track.metric->key, series->leading), threshold);
    }
    return track;
}

void im_track_free(im_track *track)
{
    free(track->points);
    free(track->values);
    free(track->logs);
    free(track->steps);
    *track = (im_track){0};
}

im_stretch im_track_level(const im_track *track, size_t level)
{
    return (im_stretch){level ? track->steps[level - 1].at : 0,
                        level < track->step_count ? track->steps[level].at : track->count};
}

double im_track_centre(const im_track *track, im_stretch stretch)
{
    size_t count = stretch.to - stretch.from;
    return (count < POINTS_TO_TELL_OUTLIERS ? im_stats_mean
                                            : im_stats_median)(track->logs + stretch.from, count);
}

/* One stalled run must not widen every interval for weeks. */
double im_track_spread(const im_track *track, size_t end, size_t *freedom)
{
    double distances[POINTS_FOR_SPREAD];
    size_t count = 0;
    *freedom = 0;
    for (size_t i = 0; track->logs && i <= track->step_count; i++) {
        im_stretch level = im_track_level(track, i);
        level.from = IM_MAX(level.from, end - IM_MIN(end, POINTS_FOR_SPREAD));
        level.to = IM_MIN(level.to, end);
        if (level.to > level.from + 1) {
            double centre = im_track_centre(track, level);
            for (size_t j = level.from; j < level.to; j++) {
                distances[count++] = fabs(track->logs[j] - centre);
            }
            *freedom += level.to - level.from - 1;
        }
    }
    double most = count < POINTS_TO_TELL_OUTLIERS
                    ? INFINITY
                    : OUTLIER_FACTOR * im_stats_select(distances, count, 0.9);
    double squares = 0;
    for (size_t i = 0; i < count; i++) {
        squares += pow(fmin(distances[i], most), 2);
    }
    return *freedom ? sqrt(squares / (double)*freedom) : NAN;
}

/* Of the field of im_past_point at that offset; NaN if no point has it. */
static double typical(const im_track *track, im_stretch stretch, size_t offset)
{
    double values[POINTS_BESIDE_A_STEP];
    size_t count = 0;
    for (size_t i = stretch.from; i < stretch.to && count < IM_COUNT(values); i++) {
        memcpy(&values[count], (const char *)track->points[i] + offset, sizeof *values);
        count += isfinite(values[count]) != 0;
    }
    return im_stats_median(values, count);
}

/* 1 if the figure rises as the machine slows, -1 if it falls, and 0 if it does not feel that. */
static double direction_of(const im_metric *metric)
{
    bool timed = metric->form == IM_GIVEN
                   ? metric->unit == &im_unit_ms || metric->unit == &im_unit_per_second
                   : metric->statistic != IM_PEAK;
    return !timed ? 0 : metric->better == IM_HIGHER_IS_BETTER ? -1 : 1;
}

/* `slowdown` is the logarithm of the case's. A model that is itself changed may wait more. */
static bool machine_explains(const im_track *track, im_stretch before, im_stretch after,
                             double slowdown, bool software_changed, im_buffer *evidence)
{
    const size_t fields[] = {offsetof(im_past_point, yardstick), offsetof(im_past_point, busy),
                             offsetof(im_past_point, other_load)};
    double old[IM_COUNT(fields)];
    double new[IM_COUNT(fields)];
    for (size_t i = 0; i < IM_COUNT(fields); i++) {
        old[i] = typical(track, before, fields[i]);
        new[i] = typical(track, after, fields[i]);
    }
    double speed = new[0] - old[0];
    double waiting = fmax(old[1], new[1]) >= log(COMPUTING_SHARE) ? old[1] - new[1] : NAN;
    double load = new[2] - old[2];
    double share = software_changed ? MACHINE_SHARE_DESPITE_CHANGES : MACHINE_SHARE;
    if (speed / slowdown >= share) {
        im_buffer_printf(evidence, "a fixed computation became %.0f%% %s too",
                         100 * expm1(fabs(speed)), speed > 0 ? "slower" : "faster");
    } else if (!software_changed && waiting / slowdown >= share) {
        im_buffer_printf(evidence, "it waited %s for a core", waiting > 0 ? "longer" : "less");
    } else if (!software_changed && load * copysign(1, slowdown) > NOTABLE_LOAD) {
        im_buffer_printf(evidence, "other programs took %.0f%% %s of the cores", 100 * fabs(load),
                         load > 0 ? "more" : "less");
    }
    return evidence->size > 0;
}

/* The first of the facts that differs, or NULL. */
static const char *first_change(const json_t *old, const json_t *new, im_buffer *evidence)
{
    static const char *const kinds[] = {"model", "runtime", "settings", "system"};
    const char *first = NULL;
    for (size_t i = 0; i < IM_COUNT(kinds); i++) {
        const json_t *before = json_object_get(old, kinds[i]);
        const json_t *after = json_object_get(new, kinds[i]);
        if (i) {
            im_describe_changes(evidence, before, after);
        } else if (!json_equal(before, after)) {
            im_buffer_puts(evidence, "the model's file changed");
        }
        first = first || !evidence->size ? first : kinds[i];
    }
    return first;
}

const char *im_track_cause(const im_track *track, im_stretch before, im_stretch after,
                           double change, im_buffer *evidence)
{
    before.from = before.to - IM_MIN(before.to - before.from, POINTS_BESIDE_A_STEP);
    im_buffer changes = {0};
    /* A step may have been placed a run early or late. */
    const char *kind =
        first_change(track->points[IM_MAX(before.to, before.from + 2) - 2]->facts,
                     track->points[IM_MIN(after.from + 1, after.to - 1)]->facts, &changes);
    bool is_system = im_str_equal(kind, "system");
    double slowdown = change * direction_of(track->metric);
    bool machine = slowdown != 0
                && machine_explains(track, before, after, slowdown, kind && !is_system, evidence);
    if (kind || !machine) {
        im_buffer_separate(evidence, "; ");
        im_buffer_puts(evidence,
                       kind ? changes.data
                            : "no change of the model, its runtime or the machine is on record");
    }
    im_buffer_free(&changes);
    return machine || is_system ? "machine" : kind ? kind : "unknown";
}
