/* The files that Bencher and github-action-benchmark keep their histories from. */
#include "base/jsonprint.h"
#include "base/str.h"
#include "report/report.h"
#include "result/sources.h"

#include <math.h>

typedef void adder(json_t *json, const char *name, const im_case_cursor *at);

/* Those trackers cannot mark a figure as doubtful, so they get only true timings of this result. */
static bool is_tracked(const im_case_cursor *at)
{
    return at->record->status == IM_STATUS_OK && !im_case_has_warning(at->record, "not_a_timing")
        && at->group->relation != IM_SEARCH
        && (at->group->relation != IM_APART || at->record != at->group->cases);
}

/* A tracker follows a case by its name, which must not depend on what other runs there were. */
static char *lasting_name(const im_result *run, const im_case *record)
{
    char *own = im_result_own_name(run, record);
    const char *file = im_result_part_file(run);
    char *name = im_str_format("%s%s%s", file ? file : "", file ? ": " : "", own);
    free(own);
    return name;
}

/* Frees `json`. */
static void format_with(adder *add, json_t *json, const im_result *result, im_buffer *out)
{
    im_result run = {0};
    for (size_t next = 0; im_result_next_part(result, &next, &run);) {
        for (im_case_cursor at = {0}; im_result_next_case(&run, &at);) {
            char *name = lasting_name(&run, at.record);
            if (is_tracked(&at)) {
                add(json, name, &at);
            }
            free(name);
        }
    }
    im_json_print(out, json);
    json_decref(json);
}

static bool has_interval(const im_figure *figure)
{
    return isfinite(figure->low) && isfinite(figure->high);
}

static void add_measure(json_t *measures, const char *key, const im_figure *figure, double scale)
{
    json_t *measure = im_json_child_object(measures, key);
    im_json_set_number(measure, "value", figure->value * scale);
    if (has_interval(figure)) {
        im_json_set_number(measure, "lower_value", figure->low * scale);
        im_json_set_number(measure, "upper_value", figure->high * scale);
    }
}

/* "latency" is Bencher's own measure, in nanoseconds. */
static void add_for_bencher(json_t *json, const char *name, const im_case_cursor *at)
{
    json_t *measures = im_json_child_object(json, name);
    for (size_t i = 0; i < at->record->figure_count; i++) {
        const im_figure *figure = &at->record->figures[i];
        if (figure->metric == &im_statistics[im_group_statistic(at->group)]) {
            add_measure(measures, "latency", figure, im_unit_ms.size);
        }
        add_measure(measures, figure->metric->key, figure, 1);
    }
}

/* A file has one direction. The slowest call grows with the number of calls, and would raise false
 * alerts. */
static void add_for_github(json_t *json, const char *name, const im_case_cursor *at)
{
    for (size_t i = 0; i < at->record->figure_count; i++) {
        const im_figure *figure = &at->record->figures[i];
        const im_metric *metric = figure->metric;
        if (metric->leads && metric->better == IM_HIGHER_IS_BETTER) {
            json_array_append_new(json, json_pack("{ss++ ss so}", "name", name, " 1/", metric->key,
                                                  "unit", "ms", "value",
                                                  im_json_from_number(1e3 / figure->value)));
        }
        if (metric->better != IM_LOWER_IS_BETTER || metric == &im_statistics[IM_MAX_CALL]) {
            continue;
        }
        json_t *entry = json_pack("{ss++ ss so}", "name", name, " ", metric->key, "unit",
                                  metric->unit->name, "value", im_json_from_number(figure->value));
        if (has_interval(figure)) {
            json_object_set_new(entry, "range",
                                json_sprintf("± %.3g", (figure->high - figure->low) / 2));
        }
        json_array_append_new(json, entry);
    }
}

static void format_bencher(const im_result *result, im_buffer *out)
{
    format_with(add_for_bencher, json_object(), result, out);
}

static void format_github(const im_result *result, im_buffer *out)
{
    format_with(add_for_github, json_array(), result, out);
}

const im_report im_bencher_report = {
    IM_REPORT_OPTION("export-bencher", "FILE", "save the figures in the Bencher Metric Format"),
    .key = "export_bencher", .format = format_bencher};

const im_report im_github_report = {
    IM_REPORT_OPTION("export-github-benchmark", "FILE",
                     "save the figures for github-action-benchmark's customSmallerIsBetter"),
    .key = "export_github_benchmark", .format = format_github};
