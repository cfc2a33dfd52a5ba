#include "workload/stream/figures.h"

#include "analysis/figures.h"
#include "stats/summary.h"
#include "workload/model/speech/speech.h"

#include <math.h>

enum {
    LEAST_QUARTER = 10, /* chunks */
    NOTABLE_BYTES = 2 << 20,
};

/* Of the lower bound; and of the value itself, where one process gives no interval. */
static const double NOTABLE_GROWTH = 1.1;
static const double NOTABLE_LONE_GROWTH = 1.5;
/* Of the peak. */
static const double NOTABLE_RECORDING = 0.1;

const im_metric im_missed_deadlines = {.key = "missed_deadlines",
                                       .heading = "missed deadlines",
                                       .unit = &im_unit_share,
                                       .better = IM_LOWER_IS_BETTER,
                                       .words = "the share of missed deadlines"};
const im_metric im_time_growth = {.key = "time_growth",
                                  .heading = "time, end/start",
                                  .unit = &im_unit_number,
                                  .better = IM_LOWER_IS_BETTER,
                                  .words = "the growth of time"};
const im_metric im_memory_growth = {.key = "memory_growth_mb",
                                    .heading = "memory grew",
                                    .unit = &im_unit_mb,
                                    .better = IM_LOWER_IS_BETTER,
                                    .words = "the growth of memory"};

/* A chunk waits for those before it, so one slow call can make several late. */
static size_t count_late(const im_series *series, size_t chunks, double period_ns)
{
    size_t late = 0;
    double behind_ns = 0;
    for (size_t i = 0; i < series->sample_count; i++) {
        behind_ns = fmax((i % chunks ? behind_ns : 0) + series->samples_ns[i] - period_ns, 0);
        late += behind_ns > 0;
    }
    return late;
}

static void give_deadlines(const im_chunks *chunks, double period_ns, im_case *record)
{
    size_t late = 0;
    for (size_t i = 0; i < record->repeat_count; i++) {
        late += count_late(&record->repeats[i].whole, chunks->count, period_ns);
    }
    im_json_set_int(json_object_get(record->details, "stream"), "late_chunks", (int64_t)late);
    im_figure_give(record, &im_missed_deadlines,
                   (double)late / (double)record->summary.sample_count, NAN, NAN);
}

/* The mean over its passes. NaN if it has no whole one. */
static double log_growth(const im_series *series, size_t chunks)
{
    size_t quarter = chunks / 4, passes = series->sample_count / chunks;
    double sum = 0;
    for (size_t i = 0; i < passes; i++) {
        const double *pass = series->samples_ns + i * chunks;
        sum +=
            log(im_stats_median(pass + chunks - quarter, quarter) / im_stats_median(pass, quarter));
    }
    return passes ? sum / (double)passes : NAN;
}

static void give_growth(size_t chunks, im_case *record)
{
    double *logs = im_alloc(record->repeat_count, sizeof *logs);
    size_t count = 0;
    for (size_t i = 0; i < record->repeat_count; i++) {
        logs[count] = log_growth(&record->repeats[i].whole, chunks);
        count += isfinite(logs[count]) != 0;
    }
    im_ratio growth = count ? im_ratio_estimate(logs, count, 0.95) : (im_ratio){NAN, NAN, NAN};
    free(logs);
    im_figure_give(record, &im_time_growth, growth.ratio, growth.low, growth.high);
    if (count > 1 ? growth.low > NOTABLE_GROWTH : growth.ratio > NOTABLE_LONE_GROWTH) {
        im_case_warn(
            record, "time_grows",
            "a chunk takes %.3g times as long at the end of the recording as at its start; "
            "if its state grows, bound it, and try a longer --audio-seconds",
            growth.ratio);
    }
}

void im_stream_figures(const im_chunks *chunks, double interval_ns, im_case *record)
{
    im_figure_derive(record, &im_real_time_factor, im_chunks_seconds(chunks));
    give_deadlines(chunks, interval_ns > 0 ? interval_ns : 1e9 * im_chunks_seconds(chunks), record);
    if (chunks->count / 4 >= LEAST_QUARTER) {
        give_growth(chunks->count, record);
    }
    if (im_chunks_bytes(chunks) > NOTABLE_RECORDING * record->peak_bytes) {
        im_case_warn(record, "recording_in_peak",
                     "about %s of its peak memory is the recording; for the model's own, lower "
                     "--audio-seconds",
                     im_units_bytes(im_chunks_bytes(chunks)).text);
    }
}

void im_stream_memory(double bytes, im_case *record)
{
    im_figure_give(record, &im_memory_growth, fmax(bytes, 0) / im_unit_mb.size, NAN, NAN);
    if (bytes > NOTABLE_BYTES) {
        im_case_warn(record, "memory_grows",
                     "its memory rose by %s after the first quarter of the recording; if its state "
                     "grows, bound it, and try a longer --audio-seconds",
                     im_units_bytes(bytes).text);
    }
}
