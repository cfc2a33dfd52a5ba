/* The charts with a row for each figure: ratios, stages, throughput and operators. */
#include "report/html/page.h"

#include "base/str.h"
#include "result/sources.h"

#include <math.h>
#include <stdio.h>

typedef struct {
    im_strip items[IM_PAGE_MOST_STRIPS];
    size_t count;
    double low;
    double high;
} strips;

static bool is_full(const strips *s)
{
    return s->count == IM_COUNT(s->items);
}

static void add_strip(strips *s, const char *name, size_t series, im_ratio span, const char *format,
                      ...) IM_PRINTF(5, 6);

static void add_strip(strips *s, const char *name, size_t series, im_ratio span, const char *format,
                      ...)
{
    if (is_full(s) || !isfinite(span.ratio)) {
        return;
    }
    im_strip *strip = &s->items[s->count++];
    *strip = (im_strip){
        .name = name, .series = series, .value = span.ratio, .low = span.low, .high = span.high};
    va_list args;
    va_start(args, format);
    vsnprintf(strip->figure.text, sizeof strip->figure.text, format, args);
    va_end(args);
    s->low = fmin(s->low, fmin(span.ratio, span.low));
    s->high = fmax(s->high, fmax(span.ratio, span.high));
}

static im_ratio plain(double value)
{
    return (im_ratio){value, NAN, NAN};
}

static void add_bars(im_page *page, const char *caption, const strips *s, const char *unit,
                     double rule)
{
    if (s->count && im_page_has_room(page)) {
        im_page_strips(
            page, caption,
            &(im_strip_chart){.title = unit,
                              .kind = IM_STRIP_BAR,
                              .axis = {im_scale_linear(0, fmax(s->high, rule)), unit, NULL},
                              .strips = s->items,
                              .count = s->count,
                              .rule = rule});
    }
}

static im_label as_factor(double value)
{
    im_label label;
    snprintf(label.text, sizeof label.text, "%.4gx", value);
    return label;
}

static void add_ratios(im_page *page, const im_group *group, const strips *s, const char *caption)
{
    const double band = 1 + group->threshold;
    double low = fmin(s->low, 1 / band / band);
    double high = fmax(s->high, band * band);
    if (s->count && im_page_has_room(page)) {
        im_scale scale = high > 5 * low ? im_scale_log(low, high) : im_scale_linear(low, high);
        im_page_strips(page, caption,
                       &(im_strip_chart){.title = "Each case's time over its reference's",
                                         .kind = IM_STRIP_INTERVAL,
                                         .axis = {scale, "time over the reference's", as_factor},
                                         .strips = s->items,
                                         .count = s->count,
                                         .rule = 1,
                                         .band_low = 1 / band,
                                         .band_high = band});
    }
}

/* Groups of two share a chart; a larger one has its own. */
void im_page_ratios(im_page *page, const im_result *result)
{
    const strips none = {.low = 1, .high = 1};
    strips s = none;
    im_page_open_charts(page, "Ratios and their 95% intervals",
                        "Left of the dashed line is faster. Within the shaded band, times count as "
                        "the same.");
    for (im_case_cursor at = {0}; im_result_next_case(result, &at);) {
        const im_comparison *comparison = &at.record->comparison;
        if (comparison->made) {
            add_strip(&s, at.record->name, at.next_case - 1, comparison->estimate, "%.3gx the time",
                      comparison->estimate.ratio);
        }
        bool ends = at.next_case == at.group->case_count;
        bool last = at.group_index + 1 == result->group_count;
        bool large = at.group->case_count > 2;
        if (is_full(&s)
            || (ends && (last || large || result->groups[at.group_index + 1]->case_count > 2))) {
            const im_case *reference = large ? im_group_reference(at.group) : NULL;
            char *caption = im_str_format("%s%s", reference ? "Against " : "",
                                          reference ? reference->name : "");
            add_ratios(page, at.group, &s, caption);
            free(caption);
            s = none;
        }
    }
    im_page_close_charts(page);
}

void im_page_stages(im_page *page, const im_result *result)
{
    im_page_open_charts(page, "Stage shares", NULL);
    for (size_t i = 0; i < result->group_count; i++) {
        strips s = {0};
        for (size_t j = 0; j < result->groups[i]->case_count; j++) {
            const im_case *record = &result->groups[i]->cases[j];
            double share = 100 * im_json_number(record->details, "share", NAN);
            add_strip(&s, record->name, j, plain(share), "%s, %.0f%%",
                      im_units_time(record->summary.p50_ns).text, share);
        }
        add_bars(page, "each stage alone", &s, "% of the sum of their p50s", 0);
    }
    for (im_case_cursor at = {0}; im_result_next_case(result, &at);) {
        strips s = {0};
        for (size_t i = 0; i < at.record->stage_count; i++) {
            const im_stage *stage = &at.record->stages[i];
            double share = 100 * stage->summary.mean_ns / at.record->summary.mean_ns;
            add_strip(&s, stage->name, i, plain(share), "%s, %.0f%%",
                      im_units_time(stage->summary.mean_ns).text, share);
        }
        add_bars(page, at.record->name, &s, "% of the mean call", 0);
    }
    im_page_close_charts(page);
}

static void add_rates(im_page *page, const im_group *group, const char *key, const char *unit,
                      const char *title, double limit)
{
    strips s = {0};
    for (size_t i = 0; i < group->case_count; i++) {
        const im_case *record = &group->cases[i];
        double rate =
            record->status == IM_STATUS_OK ? im_json_number(record->details, key, NAN) : NAN;
        if (limit > 0) {
            add_strip(&s, record->name, i, plain(rate), "%s %s, %.0f%%", im_units_number(rate).text,
                      unit, 100 * rate / limit);
        } else {
            add_strip(&s, record->name, i, plain(rate), "%s %s", im_units_number(rate).text, unit);
        }
    }
    add_bars(page, group->label, &s, title, limit);
}

void im_page_throughput(im_page *page, const im_result *result)
{
    im_page_open_charts(page, "Tokenizer throughput", NULL);
    for (size_t i = 0; i < result->group_count; i++) {
        add_rates(page, result->groups[i], "mb_per_sec", "MB/s", "MB/s, once warm", 0);
        add_rates(page, result->groups[i], "first_pass_mb_per_sec", "MB/s",
                  "MB/s, on the first pass", 0);
    }
    im_page_close_charts(page);

    im_page_open_charts(
        page, "Bandwidth",
        "The dashed line is the limit of the device's memory. Data that fits a cache can pass it.");
    for (size_t i = 0; i < result->group_count; i++) {
        const im_group *group = result->groups[i];
        add_rates(page, group, "bandwidth_gb_per_sec", "GB/s", "GB/s",
                  im_json_number(group->details, "bandwidth_limit_gb_per_sec", 0));
    }
    im_page_close_charts(page);
}

void im_page_operators(im_page *page, const im_result *result)
{
    enum {
        MOST_OPERATORS = 8
    };
    im_page_open_charts(page, "Time by operator", NULL);
    for (im_case_cursor at = {0}; im_result_next_case(result, &at);) {
        const json_t *operators =
            json_object_get(json_object_get(at.record->details, "profile"), "operators");
        strips s = {0};
        for (size_t i = 0; i < IM_MIN(json_array_size(operators), MOST_OPERATORS); i++) {
            const json_t *entry = json_array_get(operators, i);
            double share = 100 * im_json_number(entry, "share", NAN);
            add_strip(&s, im_json_text(entry, "type", ""), at.next_case - 1, plain(share),
                      "%s, %.0f%%", im_units_time(1e6 * im_json_number(entry, "ms", NAN)).text,
                      share);
        }
        add_bars(page, at.record->name, &s, "% of the operators' time", 0);
    }
    im_page_close_charts(page);
}
