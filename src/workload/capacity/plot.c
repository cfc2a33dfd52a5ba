#include "workload/capacity/plot.h"

#include "base/str.h"
#include "workload/capacity/metrics.h"

#include <math.h>

/* The curves climb without bound, so they are cut at this multiple of the limit, or without one of
 * their own start. */
static const double LIMITS_SHOWN = 2;
static const double STARTS_SHOWN = 8;

enum {
    /* The limit and the measured point take an ink each. */
    SETTINGS_IN_CHART = IM_SERIES_INKS - 2
};

static im_curve curve_of(const json_t *setting, double limit_ns)
{
    const json_t *pairs = json_object_get(setting, "predicted_curve");
    im_curve curve = {
        .name = im_str_format(
            "%lldx%lld%s, batch %lld", (long long)im_json_int(setting, "instances", 0),
            (long long)im_json_int(setting, "threads", 0),
            im_str_equal(im_json_text(setting, "instances_as", NULL), "threads") ? " shared" : "",
            (long long)im_json_int(setting, "batch_size", 0))};
    for (size_t i = 0; i < json_array_size(pairs); i++) {
        const json_t *pair = json_array_get(pairs, i);
        im_point p = {json_number_value(json_array_get(pair, 0)),
                      1e6 * json_number_value(json_array_get(pair, 1))};
        double top = !i           ? INFINITY
                   : limit_ns > 0 ? LIMITS_SHOWN * limit_ns
                                  : STARTS_SHOWN * curve.points->y;
        if (i && p.y > top) {
            const im_point last = curve.points[curve.count - 1];
            if (last.y < top) {
                *IM_PUSH(curve.points, curve.count) =
                    (im_point){last.x + (p.x - last.x) * (top - last.y) / (p.y - last.y), top};
            }
            break;
        }
        *IM_PUSH(curve.points, curve.count) = p;
    }
    return curve;
}

static void add_mark(im_curve_chart *chart, const char *name, const im_point *points, size_t count)
{
    if (points->y > 0 && points[count - 1].x > 0) {
        *IM_PUSH(chart->curves, chart->count) =
            (im_curve){name, im_memdup(points, count * sizeof *points), count, .marks = true};
    }
}

static void plot_some(const im_case *record, const json_t *limit, size_t first, im_block *charts)
{
    const json_t *settings = json_object_get(record->details, "settings");
    const char *key = im_json_text(limit, "figure", "p99");
    double limit_ns = 1e6 * im_json_number(limit, "ms", 0);
    im_point measured = {im_case_value(record, im_served_per_second.key),
                         record->stage_count ? 1e6 * im_case_value(record, key) : NAN};
    char *title = im_str_format("%s response time", key);
    im_curve_chart chart = {.across = {.title = "requests a second", .format = im_units_count},
                            .up = {.title = title, .format = im_units_time}};
    char *names[SETTINGS_IN_CHART] = {0};
    double right = fmax(measured.x, 0);
    for (size_t i = 0; i < SETTINGS_IN_CHART && first + i < json_array_size(settings); i++) {
        im_curve curve = curve_of(json_array_get(settings, first + i), limit_ns);
        names[i] = (char *)curve.name;
        right = fmax(right, curve.count ? curve.points[curve.count - 1].x : 0);
        *IM_PUSH(chart.curves, chart.count) = curve;
    }
    chart.across.scale = im_scale_linear(0, right);
    add_mark(&chart, "limit", (im_point[]){{0, limit_ns}, {chart.across.scale.high, limit_ns}}, 2);
    add_mark(&chart, im_case_figure(record, im_capacity_per_second.key) ? "winner" : "measured",
             &measured, 1);
    im_charts_add_curves(charts, record->name, &chart);
    for (size_t i = 0; i < SETTINGS_IN_CHART; i++) {
        free(names[i]);
    }
    free(title);
}

void im_capacity_plot(const im_case *record, const im_group *group, im_block *charts)
{
    size_t count = json_array_size(json_object_get(record->details, "settings"));
    size_t charts_needed = (count + SETTINGS_IN_CHART - 1) / SETTINGS_IN_CHART;
    for (size_t i = 0; i < charts_needed; i++) {
        plot_some(record, json_array_get(json_object_get(group->details, "limits"), 0),
                  i * SETTINGS_IN_CHART, charts);
    }
}
