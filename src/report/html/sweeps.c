/* Curves along whatever a run swept. A case's name has a word KEY=NUMBER for each such setting. */
#include "report/html/page.h"

#include "base/str.h"
#include "result/sources.h"

#include <math.h>
#include <string.h>

enum {
    MOST_KEYS = 4,
    MOST_POINTS = 64,
    MOST_TICKS = 6,
};

typedef struct {
    const char *key; /* in the case's details; NULL for its p50 */
    const char *title;
    im_label (*format)(double value);
} quantity;

typedef struct {
    const char *start;
    size_t key_length;
    size_t length;
    double value;
} setting;

static bool next_setting(const char **rest, setting *found)
{
    for (const char *word; (word = strchr(*rest, ' '));) {
        char *end = NULL;
        *rest = ++word;
        *found = (setting){word, strcspn(word, " ="), strcspn(word, " "), 0};
        if (found->key_length && found->key_length + 1 < found->length) {
            found->value = strtod(word + found->key_length + 1, &end);
        }
        if (end == word + found->length && isfinite(found->value)) {
            return true;
        }
    }
    return false;
}

/* From the rest of each name to a list of its points, each [x, y]. */
static json_t *series_along(const im_result *result, const char *key, const quantity *shown)
{
    json_t *series = json_object();
    for (im_case_cursor at = {0}; im_result_next_case(result, &at);) {
        const im_case *record = at.record;
        double y =
            shown->key ? im_json_number(record->details, shown->key, NAN) : record->summary.p50_ns;
        setting s = {0};
        for (const char *rest = record->name; next_setting(&rest, &s);) {
            if (record->status == IM_STATUS_OK && y > 0 && s.key_length == strlen(key)
                && strncmp(s.start, key, s.key_length) == 0) {
                char *name = im_str_format("%.*s%s", (int)(s.start - record->name - 1),
                                           record->name, s.start + s.length);
                json_array_append_new(im_json_child_array(series, name),
                                      json_pack("[f f]", s.value, y));
                free(name);
                break;
            }
        }
    }
    return series;
}

static int by_x(const void *a, const void *b)
{
    double first = ((const im_point *)a)->x;
    double second = ((const im_point *)b)->x;
    return (first > second) - (first < second);
}

static im_curve curve_of(const char *name, const json_t *pairs)
{
    im_curve curve = {.name = name};
    size_t count = json_array_size(pairs);
    for (size_t i = 0; i < count; i += (count + MOST_POINTS - 1) / MOST_POINTS) {
        const json_t *pair = json_array_get(pairs, i);
        *IM_PUSH(curve.points, curve.count) = (im_point){json_real_value(json_array_get(pair, 0)),
                                                         json_real_value(json_array_get(pair, 1))};
    }
    if (curve.count) {
        qsort(curve.points, curve.count, sizeof *curve.points, by_x);
    }
    return curve;
}

/* The ticks are values that were measured, as many as have room. */
static im_scale swept_scale(const im_curve *curve, im_box range)
{
    im_scale scale = {.low = range.left,
                      .high = range.right > range.left ? range.right : range.left + 1,
                      .logarithmic = range.left > 0 && range.right >= 8 * range.left};
    double last = -1;
    for (size_t i = 0; i < curve->count; i++) {
        double place = im_scale_x(&scale, (im_box){.right = MOST_TICKS}, curve->points[i].x);
        if (place - last > 0.8) {
            scale.ticks[scale.tick_count++] = curve->points[i].x;
            last = place;
        }
    }
    return scale;
}

static void add_chart(im_page *page, const char *key, const quantity *shown, im_curve *curves,
                      size_t count)
{
    im_box range = {INFINITY, 0, -INFINITY, INFINITY};
    for (size_t i = 0; i < count; i++) {
        for (const im_point *p = curves[i].points; p < curves[i].points + curves[i].count; p++) {
            range = (im_box){fmin(range.left, p->x), fmax(range.top, p->y), fmax(range.right, p->x),
                             fmin(range.bottom, p->y)};
        }
    }
    if (count && im_page_has_room(page)) {
        im_scale across = swept_scale(curves, range);
        im_scale up = across.logarithmic && range.top > 8 * range.bottom
                        ? im_scale_log(range.bottom, range.top)
                        : im_scale_linear(0, range.top);
        im_page_curves(
            page, "",
            &(im_curve_chart){.title = shown->title,
                              .across = {across, key, range.right < 1e5 ? NULL : im_units_count},
                              .up = {up, shown->title, shown->format},
                              .dots = true,
                              .curves = curves,
                              .count = count});
    }
    for (size_t i = 0; i < count; i++) {
        free(curves[i].points);
    }
}

static void add_charts(im_page *page, const im_result *result, const char *key,
                       const quantity *shown)
{
    json_t *series = series_along(result, key, shown);
    im_curve curves[IM_PAGE_MOST_CURVES];
    size_t count = 0;
    const char *name = NULL;
    json_t *pairs = NULL;
    json_object_foreach (series, name, pairs) {
        if (json_array_size(pairs) > 1) {
            curves[count++] = curve_of(name, pairs);
        }
        if (count == IM_COUNT(curves)) {
            add_chart(page, key, shown, curves, count);
            count = 0;
        }
    }
    add_chart(page, key, shown, curves, count);
    json_decref(series);
}

void im_page_sweeps(im_page *page, const im_result *result)
{
    static const quantity latency = {NULL, "p50 time per call", im_units_time};
    static const quantity examples = {"examples_per_second", "examples per second", im_units_count};
    static const quantity bandwidth = {"bandwidth_gb_per_sec", "GB/s", NULL};
    json_t *keys = json_object();
    for (im_case_cursor at = {0}; im_result_next_case(result, &at);) {
        setting s = {0};
        for (const char *rest = at.record->name;
             json_object_size(keys) < MOST_KEYS && next_setting(&rest, &s);) {
            json_object_setn_new(keys, s.start, s.key_length, json_true());
        }
    }
    im_page_open_charts(page, "Sweeps", NULL);
    for (void *at = json_object_iter(keys); at; at = json_object_iter_next(keys, at)) {
        const char *key = json_object_iter_key(at);
        add_charts(page, result, key, &latency);
        add_charts(page, result, key, im_str_equal(key, "batch_size") ? &examples : &bandwidth);
    }
    im_page_close_charts(page);
    json_decref(keys);
}
