/* The charts of raw samples: how they are distributed, and how they ran in time. */
#include "report/html/page.h"

#include "stats/summary.h"

#include <math.h>
#include <stdio.h>

enum {
    POINTS_OF_A_SERIES = 160,
    /* A range wider than this factor gets a logarithmic axis. */
    WIDE_FACTOR = 6,
};

/* The cases of a group that have samples, as many as fit one chart. */
typedef struct {
    const im_case *cases[IM_PAGE_MOST_CURVES];
    size_t count;
    size_t next;
} batch;

static bool next_batch(const im_group *group, batch *b)
{
    for (b->count = 0; b->next < group->case_count && b->count < IM_COUNT(b->cases); b->next++) {
        if (group->cases[b->next].summary.sample_count) {
            b->cases[b->count++] = &group->cases[b->next];
        }
    }
    return b->count > 0;
}

static void add_charts(im_page *page, const im_result *result,
                       void (*add)(im_page *, const im_group *, const batch *))
{
    for (size_t i = 0; i < result->group_count; i++) {
        for (batch b = {0}; next_batch(result->groups[i], &b);) {
            if (im_page_has_room(page)) {
                add(page, result->groups[i], &b);
            }
        }
    }
    im_page_close_charts(page);
}

static im_axis time_axis(double low_ns, double high_ns, const char *title)
{
    bool wide = high_ns > WIDE_FACTOR * low_ns;
    /* Labels have three digits, so ticks must not be finer. */
    double room = fmax(0, 0.08 * high_ns - (high_ns - low_ns)) / 2;
    return (im_axis){wide ? im_scale_log(low_ns, high_ns)
                          : im_scale_linear(low_ns - room, high_ns + room),
                     title, im_units_time};
}

static void fill_bins(const im_case *record, const im_scale *scale, double *bins)
{
    const im_box box = {.right = IM_STRIP_BINS};
    for (size_t i = 0; i < record->repeat_count; i++) {
        const im_series *series = &record->repeats[i].whole;
        for (size_t j = 0; j < series->sample_count; j++) {
            double place = im_scale_x(scale, box, series->samples_ns[j]);
            bins[(size_t)fmax(0, fmin(place, IM_STRIP_BINS - 1))]++;
        }
    }
}

static void add_distribution(im_page *page, const im_group *group, const batch *b)
{
    im_strip strips[IM_COUNT(b->cases)] = {0};
    double low = INFINITY;
    double high = 0;
    for (size_t i = 0; i < b->count; i++) {
        low = fmin(low, b->cases[i]->summary.min_ns);
        high = fmax(high, b->cases[i]->summary.p99_ns);
    }
    const im_axis axis = time_axis(low, high, "time per call");
    for (size_t i = 0; i < b->count; i++) {
        const im_case *record = b->cases[i];
        strips[i].name = record->name;
        strips[i].series = i;
        strips[i].value = record->summary.p50_ns;
        snprintf(strips[i].figure.text, sizeof strips[i].figure.text, "p50 %.30s",
                 im_units_time(strips[i].value).text);
        fill_bins(record, &axis.scale, strips[i].bins);
    }
    im_page_strips(page, group->label,
                   &(im_strip_chart){.title = "The distribution of the time per call",
                                     .kind = IM_STRIP_SHAPE,
                                     .axis = axis,
                                     .strips = strips,
                                     .count = b->count});
}

void im_page_distributions(im_page *page, const im_result *result)
{
    im_page_open_charts(page, "Latency distributions",
                        "Every call is counted; those beyond the axis are in its last bin. The "
                        "tick is the median.");
    add_charts(page, result, add_distribution);
}

/* Repeat n lies around n on the axis, with a gap on each side. */
static im_curve series_of(const im_case *record)
{
    im_curve curve = {.name = record->name};
    size_t stride = (record->repeat_count + POINTS_OF_A_SERIES - 1) / POINTS_OF_A_SERIES;
    for (size_t i = 0; i < record->repeat_count; i += stride) {
        const im_series *series = &record->repeats[i].whole;
        size_t pieces = IM_MAX(POINTS_OF_A_SERIES / record->repeat_count, 1);
        pieces = IM_MIN(pieces, series->sample_count);
        for (size_t j = 0; j < pieces; j++) {
            size_t first = series->sample_count * j / pieces;
            size_t end = series->sample_count * (j + 1) / pieces;
            *IM_PUSH(curve.points, curve.count) =
                (im_point){(double)i + 0.58 + 0.84 * ((double)j + 0.5) / (double)pieces,
                           im_stats_median(series->samples_ns + first, end - first)};
        }
        *IM_PUSH(curve.points, curve.count) = (im_point){0, NAN};
    }
    return curve;
}

static im_scale repeat_scale(size_t repeats)
{
    im_scale scale = {.low = 0.5, .high = (double)repeats + 0.5};
    size_t stride = (repeats + 9) / 10;
    for (size_t number = stride; number <= repeats; number += stride) {
        scale.ticks[scale.tick_count++] = (double)number;
    }
    return scale;
}

static void add_time_series(im_page *page, const im_group *group, const batch *b)
{
    im_curve curves[IM_COUNT(b->cases)];
    double low = INFINITY;
    double high = 0;
    size_t repeats = 1;
    for (size_t i = 0; i < b->count; i++) {
        curves[i] = series_of(b->cases[i]);
        repeats = IM_MAX(repeats, b->cases[i]->repeat_count);
        for (size_t j = 0; j < curves[i].count; j++) {
            low = fmin(low, curves[i].points[j].y);
            high = fmax(high, curves[i].points[j].y);
        }
    }
    im_page_curves(page, group->label,
                   &(im_curve_chart){.title = "The time per call, repeat by repeat",
                                     .across = {repeat_scale(repeats), "repeat", NULL},
                                     .up = time_axis(low, high, "time per call"),
                                     .curves = curves,
                                     .count = b->count});
    for (size_t i = 0; i < b->count; i++) {
        free(curves[i].points);
    }
}

void im_page_time_series(im_page *page, const im_result *result)
{
    im_page_open_charts(page, "Time series by repeat",
                        "Each repeat is a fresh process. A point is the median of consecutive "
                        "calls.");
    add_charts(page, result, add_time_series);
}
