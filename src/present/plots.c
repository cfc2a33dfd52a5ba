#include "present/plots.h"

#include "base/str.h"
#include "present/phrases.h"
#include "result/sources.h"
#include "stats/summary.h"

#include <math.h>
#include <stdio.h>

enum {
    MOST_SWEPT_AXES = 4,
    MOST_POINTS = 64,
    POINTS_OF_A_SERIES = 160,
};

/* What tells the case's curve from others along the axis. */
static char *curve_name(const im_case_cursor *at, const char *axis, const char *file, json_t *seen)
{
    im_buffer name = {0};
    im_buffer_puts(&name, at->record->subject);
    im_axes_describe(&at->record->axes, axis, &name);
    im_axes_describe(&at->group->axes, axis, &name);
    if (at->group->relation == IM_APART) {
        im_buffer_puts(&name, at->record == at->group->cases ? " (old)" : " (new)");
    }
    if (file) {
        im_buffer_printf(&name, " (%s)", file);
    }
    /* One target may have been named twice. */
    json_t *uses = im_json_child_object(seen, im_buffer_text(&name));
    const char *value = im_case_axis(at->record, at->group, axis)->text;
    int64_t count = im_json_int(uses, value, 0) + 1;
    im_json_set_int(uses, value, count);
    if (count > 1) {
        im_buffer_printf(&name, " #%lld", (long long)count);
    }
    return im_buffer_take(&name);
}

/* From the name of each curve to a list of its points, each [x, y]. */
static json_t *points_along(const im_result *result, const char *axis, const im_metric *metric)
{
    json_t *curves = json_object();
    json_t *seen = json_object();
    im_result run = {0};
    for (size_t next = 0; im_result_next_part(result, &next, &run);) {
        for (im_case_cursor at = {0}; im_result_next_case(&run, &at);) {
            const im_coordinate *x = im_case_axis(at.record, at.group, axis);
            double y = im_case_value(at.record, metric->key) * metric->unit->size;
            char *name = x ? curve_name(&at, axis, im_result_part_file(&run), seen) : NULL;
            if (x && isfinite(x->number) && at.record->status == IM_STATUS_OK && y >= 0) {
                json_array_append_new(im_json_child_array(curves, name),
                                      json_pack("[f f]", x->number, y));
            }
            free(name);
        }
    }
    json_decref(seen);
    return curves;
}

static int by_x(const void *a, const void *b)
{
    double first = ((const im_point *)a)->x;
    double second = ((const im_point *)b)->x;
    return (first > second) - (first < second);
}

static void plot_sweep(const im_result *result, const char *axis, const im_metric *metric,
                       im_block *charts)
{
    json_t *curves = points_along(result, axis, metric);
    const char *title = metric == &im_examples_per_second ? "examples per second" : metric->heading;
    im_curve_chart chart = {
        .across.title = axis, .up = {.title = title, .format = metric->unit->format}, .dots = true};
    const char *name = NULL;
    json_t *pairs = NULL;
    json_object_foreach (curves, name, pairs) {
        size_t count = json_array_size(pairs);
        im_curve curve = {.name = name};
        for (size_t i = 0; count > 1 && i < count; i += (count + MOST_POINTS - 1) / MOST_POINTS) {
            im_point *point = IM_PUSH(curve.points, curve.count);
            json_unpack(json_array_get(pairs, i), "[f f]", &point->x, &point->y);
        }
        if (curve.count) {
            qsort(curve.points, curve.count, sizeof *curve.points, by_x);
            *IM_PUSH(chart.curves, chart.count) = curve;
        }
    }
    im_charts_add_curves(charts, "", &chart);
    json_decref(curves);
}

static void note_axes(const im_axes *axes, json_t *keys)
{
    for (size_t i = 0; i < axes->count && json_object_size(keys) < MOST_SWEPT_AXES; i++) {
        if (!isnan(axes->items[i].number)) {
            json_object_set_new(keys, axes->items[i].key, json_true());
        }
    }
}

void im_plot_sweeps(const im_result *result, im_document *document)
{
    const im_metric **metrics = im_result_metrics(result);
    const im_metric **own = metrics;
    json_t *keys = json_object();
    while (*own && !im_is_own_metric(*own)) {
        own++;
    }
    for (im_case_cursor at = {0}; document->has_charts && im_result_next_case(result, &at);) {
        note_axes(&at.group->axes, keys);
        note_axes(&at.record->axes, keys);
    }
    im_block *charts = im_document_charts(document, "Sweeps", "");
    charts->place = IM_ANSWER;
    for (void *at = json_object_iter(keys); at; at = json_object_iter_next(keys, at)) {
        plot_sweep(result, json_object_iter_key(at), &im_statistics[IM_P50], charts);
        plot_sweep(result, json_object_iter_key(at), *own ? *own : &im_examples_per_second, charts);
        for (const im_metric **other = own + (*own != NULL); *other; other++) {
            if ((*other)->phase) {
                plot_sweep(result, json_object_iter_key(at), *other, charts);
            }
        }
    }
    json_decref(keys);
    free(metrics);
}

static void plot_distribution(const im_group *group, im_block *charts)
{
    const im_case *end = group->cases + group->case_count;
    double low = INFINITY;
    double high = 0;
    for (const im_case *record = group->cases; record < end; record++) {
        low = fmin(low, record->summary.min_ns);
        high = fmax(high, record->summary.p99_ns);
    }
    im_strip_chart chart = {.kind = IM_STRIP_SHAPE,
                            .axis = {im_scale_around(low, high), "time per call", im_units_time}};
    for (const im_case *record = group->cases; record < end; record++) {
        im_strip strip = {record->name, .series = chart.count, .value = record->summary.p50_ns};
        for (size_t i = 0; i < record->repeat_count; i++) {
            const im_series *series = &record->repeats[i].whole;
            for (size_t j = 0; j < series->sample_count; j++) {
                double place = im_scale_x(&chart.axis.scale, (im_box){.right = IM_STRIP_BINS},
                                          series->samples_ns[j]);
                strip.bins[(size_t)fmax(0, fmin(place, IM_STRIP_BINS - 1))]++;
            }
        }
        im_strips_add(&chart, strip, "p50 %s", im_units_time(strip.value).text);
    }
    im_charts_add_strips(charts, group->label, &chart);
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

static void plot_time_series(const im_group *group, im_block *charts)
{
    im_curve_chart chart = {.across.title = "repeat",
                            .up = {.title = "time per call", .format = im_units_time}};
    size_t repeats = 1;
    for (size_t i = 0; i < group->case_count; i++) {
        if (group->cases[i].summary.sample_count) {
            *IM_PUSH(chart.curves, chart.count) = series_of(&group->cases[i]);
            repeats = IM_MAX(repeats, group->cases[i].repeat_count);
        }
    }
    im_scale *scale = &chart.across.scale;
    size_t stride = (repeats + 9) / 10;
    *scale = (im_scale){.low = 0.5, .high = (double)repeats + 0.5};
    for (size_t number = stride; number <= repeats; number += stride) {
        scale->ticks[scale->tick_count++] = (double)number;
    }
    im_charts_add_curves(charts, group->label, &chart);
}

void im_plot_samples(const im_result *result, im_document *document)
{
    im_block *distributions = im_document_charts(document, "Latency distributions",
                                                 "Every call is counted; those beyond the axis are "
                                                 "in its last bin. The tick is the median.");
    im_block *series = im_document_charts(
        document, "Time series by repeat",
        "Each repeat is a fresh process. A point is the median of consecutive calls.");
    for (size_t i = 0; document->has_charts && i < result->group_count; i++) {
        plot_distribution(result->groups[i], distributions);
        plot_time_series(result->groups[i], series);
    }
}

static im_label as_factor(double value)
{
    im_label label;
    snprintf(label.text, sizeof label.text, "%.4gx", value);
    return label;
}

im_strip_chart im_ratio_chart(const char *title, double threshold)
{
    return (im_strip_chart){.kind = IM_STRIP_INTERVAL,
                            .axis = {.title = title, .format = as_factor},
                            .rule = 1,
                            .band_low = 1 / (1 + threshold),
                            .band_high = 1 + threshold};
}

/* Groups of two share a chart; a larger one has its own. */
void im_plot_ratios(const im_result *run, im_document *document)
{
    im_block *charts = im_document_charts(
        document, "Ratios and their 95% intervals",
        "Left of the dashed line is faster. Within the shaded band, times count as the same.");
    im_strip_chart chart = im_ratio_chart("time over the reference's",
                                          run->group_count ? run->groups[0]->threshold : 0);
    for (im_case_cursor at = {0}; im_result_next_case(run, &at);) {
        im_ratio r = at.record->comparison.estimate;
        bool faster = at.record->comparison.verdict == IM_FASTER;
        if (at.record->comparison.made) {
            im_strips_add(
                &chart,
                (im_strip){at.record->name, .series = at.next_case - 1, r.ratio, r.low, r.high},
                "%sx %s", im_units_number(faster ? 1 / r.ratio : r.ratio).text,
                faster ? "faster" : "the time");
        }
        bool large = at.group->case_count > 2;
        bool last = at.group_index + 1 == run->group_count;
        if (at.next_case == at.group->case_count
            && (last || large || run->groups[at.group_index + 1]->case_count > 2)) {
            const im_case *reference = large ? im_group_reference(at.group) : NULL;
            char *caption = reference ? im_str_format("Against %s", reference->name) : NULL;
            im_charts_add_strips(charts, caption ? caption : "", &chart);
            free(caption);
        }
    }
}

void im_plot_stages(const im_result *run, im_document *document)
{
    im_block *charts = im_document_charts(document, "Stage shares", "");
    im_strip_chart chart = {.kind = IM_STRIP_BAR, .axis.title = "% of the mean call"};
    for (im_case_cursor at = {0}; im_result_next_case(run, &at);) {
        for (size_t i = 0; i < at.record->stage_count; i++) {
            const im_stage *stage = &at.record->stages[i];
            double share = 100 * stage->summary.mean_ns / at.record->summary.mean_ns;
            im_strips_add(&chart, (im_strip){stage->name, .series = i, .value = share},
                          "%s, %.0f%%", im_units_time(stage->summary.mean_ns).text, share);
        }
        im_charts_add_strips(charts, at.record->name, &chart);
    }
}

void im_plot_figure(const im_group *group, const char *key, const char *title, double limit,
                    im_block *charts)
{
    im_strip_chart chart = {.kind = IM_STRIP_BAR, .axis.title = title, .rule = limit};
    for (size_t i = 0; i < group->case_count; i++) {
        const im_figure *figure = im_case_figure(&group->cases[i], key);
        if (figure && group->cases[i].status == IM_STATUS_OK) {
            const im_unit *unit = figure->metric->unit;
            chart.axis.format = unit->format;
            im_strips_add(&chart,
                          (im_strip){group->cases[i].name, .series = i, figure->value * unit->size},
                          "%s", im_metric_label(figure->metric, figure->value).text);
        }
    }
    im_charts_add_strips(charts, group->label, &chart);
}
