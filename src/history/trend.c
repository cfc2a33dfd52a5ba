#include "history/trend.h"

#include "analysis/figures.h"
#include "base/str.h"
#include "history/track.h"
#include "stats/summary.h"

#include <math.h>

enum {
    MOST_POINTS = 200
};

static json_t *heading_of(const im_past_series *series, const im_track *track)
{
    return json_pack("{so so ss ss ss}", "case", im_json_from_text(series->name), "machine",
                     im_json_from_text(series->machine), "machine_id", series->machine_id, "figure",
                     track->metric->key, "unit", track->metric->unit->name);
}

static json_t *step_to_json(const im_past_series *series, const im_track *track, size_t index)
{
    const im_step *step = &track->steps[index];
    const im_past_run *run = track->points[step->at]->run;
    double change = step->after - step->before;
    im_ratio ratio = {exp(change), exp(change - step->reach), exp(change + step->reach)};
    im_buffer evidence = {0};
    json_t *json = heading_of(series, track);
    im_json_set_number(json, "ratio", ratio.ratio);
    im_json_set_number(json, "low", ratio.low);
    im_json_set_number(json, "high", ratio.high);
    im_json_set_text(json, "verdict",
                     im_figure_verdict_name(im_figure_verdict(track->metric, ratio, 0)));
    im_json_set_number(json, "before", exp(step->before));
    im_json_set_number(json, "after", exp(step->after));
    im_json_set_text(json, "cause",
                     im_track_cause(track, im_track_level(track, index),
                                    im_track_level(track, index + 1), change, &evidence));
    im_json_set_text(json, "evidence", evidence.data);
    im_json_set_int(json, "index", (int64_t)step->at);
    im_json_set_text(json, "file", run->file);
    im_json_set_text(json, "time", *run->time ? run->time : NULL);
    json_object_update(json, run->labels);
    im_buffer_free(&evidence);
    return json;
}

/* A long series gives the median of each few runs. */
static json_t *series_to_json(const im_past_series *series, const im_track *track)
{
    json_t *json = heading_of(series, track);
    size_t stride = (track->count + MOST_POINTS - 1) / MOST_POINTS;
    const char *time = track->points[track->count - 1]->run->time;
    json_object_set_new(json, "leading",
                        json_boolean(im_str_equal(track->metric->key, series->leading)));
    im_json_set_int(json, "runs", (int64_t)track->count);
    im_json_set_text(json, "time", *time ? time : NULL);
    im_json_set_number(json, "latest", track->values[track->count - 1]);
    im_json_set_number(json, "spread", im_track_spread(track, track->count, &(size_t){0}));
    im_json_set_int(json, "runs_per_value", (int64_t)stride);
    json_t *values = im_json_child_array(json, "values");
    for (size_t i = 0; i < track->count; i += stride) {
        json_array_append_new(values, im_json_from_number(im_stats_median(
                                          track->values + i, IM_MIN(stride, track->count - i))));
    }
    return json;
}

void im_trend_of(const im_history *history, double threshold, im_result *result)
{
    *result = (im_result){.details = json_pack("{s[] s[] sO}", "steps", "series", "passed_over",
                                               history->passed_over)};
    json_t *steps = json_object_get(result->details, "steps");
    json_t *all = json_object_get(result->details, "series");
    for (const im_past_series *s = history->series; s < history->series + history->series_count;
         s++) {
        for (size_t metric = 0; metric < s->metric_count; metric++) {
            im_track track = im_track_of(s, metric, threshold);
            for (size_t i = 0; i < track.step_count; i++) {
                json_t *step = step_to_json(s, &track, i);
                im_json_set_int(step, "series", (int64_t)json_array_size(all));
                json_array_append_new(steps, step);
            }
            if (track.count) {
                json_array_append_new(all, series_to_json(s, &track));
            }
            im_track_free(&track);
        }
    }
}
