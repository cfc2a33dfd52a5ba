#include "document/charts.h"

#include <math.h>
#include <stdio.h>

enum {
    MOST_STRIPS = 24,
    MOST_TICKS = 6,
    /* A range wider than this factor gets a logarithmic axis. */
    WIDE_FACTOR = 6,
};

im_scale im_scale_around(double low, double high)
{
    /* Labels have three digits, so ticks must not be finer. */
    double room = fmax(0, 0.08 * high - (high - low)) / 2;
    return high > WIDE_FACTOR * low ? im_scale_log(low, high)
                                    : im_scale_linear(low - room, high + room);
}

void im_strips_add(im_strip_chart *chart, im_strip strip, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    vsnprintf(strip.figure.text, sizeof strip.figure.text, format, args);
    va_end(args);
    if (isfinite(strip.value)) {
        *IM_PUSH(chart->strips, chart->count) = strip;
    }
}

static im_scale scale_of_strips(const im_strip_chart *chart)
{
    double low = chart->band_low;
    double high = fmax(chart->band_high, chart->rule);
    for (const im_strip *strip = chart->strips; strip < chart->strips + chart->count; strip++) {
        low = fmin(low, fmin(strip->value, strip->low));
        high = fmax(high, fmax(strip->value, strip->high));
    }
    return chart->kind == IM_STRIP_BAR ? im_scale_linear(0, high) : im_scale_around(low, high);
}

void im_charts_add_strips(im_block *charts, const char *caption, im_strip_chart *chart)
{
    for (size_t first = 0; first < chart->count; first += MOST_STRIPS) {
        im_drawing *drawing = im_charts_add(charts, caption);
        im_strip_chart part = *chart;
        part.strips += first;
        part.count = IM_MIN(chart->count - first, MOST_STRIPS);
        if (drawing) {
            part.axis.scale = part.axis.scale.tick_count ? part.axis.scale : scale_of_strips(&part);
            im_strips_lay_out(&part, drawing);
        }
    }
    free(chart->strips);
    chart->strips = NULL;
    chart->count = 0;
}

/* The ticks are values that were measured, as many as have room. */
static im_scale scale_along(const im_curve *curve, double low, double high)
{
    im_scale scale = {
        .low = low, .high = high > low ? high : low + 1, .logarithmic = low > 0 && high >= 8 * low};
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

static void fit_scales(im_curve_chart *chart)
{
    im_box range = {INFINITY, 0, -INFINITY, INFINITY};
    for (const im_curve *c = chart->curves; c < chart->curves + chart->count; c++) {
        for (size_t i = 0; i < c->count; i++) {
            im_point p = c->points[i];
            range = (im_box){fmin(range.left, p.x), fmax(range.top, p.y), fmax(range.right, p.x),
                             fmin(range.bottom, p.y)};
        }
    }
    chart->up.scale = im_scale_around(range.bottom, range.top);
    if (!chart->across.scale.tick_count) {
        chart->across.scale = scale_along(chart->curves, range.left, range.right);
        chart->across.format = range.right < 1e5 ? NULL : im_units_count;
        /* Growth in proportion should look straight. */
        if (!chart->across.scale.logarithmic || !chart->up.scale.logarithmic) {
            chart->up.scale = im_scale_linear(0, range.top);
        }
    }
}

void im_charts_add_curves(im_block *charts, const char *caption, im_curve_chart *chart)
{
    for (size_t first = 0; first < chart->count; first += IM_SERIES_INKS) {
        im_drawing *drawing = im_charts_add(charts, caption);
        im_curve_chart part = *chart;
        part.curves += first;
        part.count = IM_MIN(chart->count - first, IM_SERIES_INKS);
        if (drawing) {
            fit_scales(&part);
            im_curves_lay_out(&part, drawing);
        }
    }
    for (size_t i = 0; i < chart->count; i++) {
        free(chart->curves[i].points);
    }
    free(chart->curves);
    chart->curves = NULL;
    chart->count = 0;
}
