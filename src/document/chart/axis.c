#include "document/chart/axis.h"

#include "base/str.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static const im_pen grid_pen = {.ink = IM_INK_GRID, .size = 1};

/* The least of 1, 2 and 5 times a power of ten that is not below the value. */
static double round_up(double value)
{
    double power = pow(10, floor(log10(value)));
    double digit = value / power - 1e-9;
    return power * (digit <= 1 ? 1 : digit <= 2 ? 2 : digit <= 5 ? 5 : 10);
}

static void add_tick(im_scale *scale, double value)
{
    if (scale->tick_count < IM_AXIS_MAX_TICKS) {
        scale->ticks[scale->tick_count++] = value;
        scale->low = scale->ticks[0];
        scale->high = value;
    }
}

im_scale im_scale_linear(double low, double high)
{
    low = isfinite(low) ? low : 0;
    double least_span = fabs(low) > 1e-200 ? fabs(low) / 50 : 1;
    high = isfinite(high - low) && high > low + fabs(low) * 1e-9 + 1e-200 ? high : low + least_span;
    double step = round_up((high - low) / 7);
    double first = floor(low / step + 1e-9);
    long steps = lround(ceil(high / step - 1e-9) - first);
    im_scale scale = {0};
    for (long i = 0; i <= steps; i++) {
        add_tick(&scale, (first + (double)i) * step);
    }
    return scale;
}

im_scale im_scale_log(double low, double high)
{
    if (!(low > 1e-200 && high >= low && high < 1e200)) {
        return im_scale_linear(low, high);
    }
    im_scale scale = {.logarithmic = true};
    double decades = ceil(log10(high)) - floor(log10(low));
    double factor = pow(10, ceil(decades / 8));
    bool fine = high / low <= 300;
    /* The reciprocals of 1, 2 and 5 are among their own multiples by ten. */
    add_tick(&scale, fine ? 1 / round_up(1 / low) : pow(10, floor(log10(low))));
    while (scale.tick_count < IM_AXIS_MAX_TICKS
           && (scale.tick_count < 2 || scale.high < high * (1 - 1e-9))) {
        add_tick(&scale, fine ? round_up(scale.high * 1.5) : scale.high * factor);
    }
    return scale;
}

static double share_of(const im_scale *scale, double value)
{
    value = value < scale->low ? scale->low : value > scale->high ? scale->high : value;
    return scale->logarithmic ? log(value / scale->low) / log(scale->high / scale->low)
                              : (value - scale->low) / (scale->high - scale->low);
}

double im_scale_x(const im_scale *scale, im_box plot, double value)
{
    return plot.left + share_of(scale, value) * (plot.right - plot.left);
}

double im_scale_y(const im_scale *scale, im_box plot, double value)
{
    return plot.bottom - share_of(scale, value) * (plot.bottom - plot.top);
}

/* A tick is round, so "2.00 ms" becomes "2 ms". */
static im_label tick_label(const im_axis *axis, double value)
{
    im_label label = {"0"};
    if (axis->format && value != 0) {
        label = axis->format(value);
    } else if (value != 0) {
        snprintf(label.text, sizeof label.text, "%.9g", value);
    }
    char *point = strchr(label.text, '.');
    if (point) {
        char *rest = point + 1 + strspn(point + 1, "0123456789");
        char *end = rest;
        while (end[-1] == '0') {
            end--;
        }
        memmove(end - (end[-1] == '.'), rest, strlen(rest) + 1);
    }
    return label;
}

static im_pen label_pen(im_anchor anchor)
{
    return (im_pen){.ink = IM_INK_MUTED, .size = IM_CHART_FONT, .anchor = anchor};
}

void im_axis_below(im_drawing *drawing, const im_axis *axis, im_box plot)
{
    im_pen pen = label_pen(IM_ANCHOR_MIDDLE);
    for (size_t i = 0; i < axis->scale.tick_count; i++) {
        double value = axis->scale.ticks[i];
        double x = im_scale_x(&axis->scale, plot, value);
        im_drawing_line(drawing, grid_pen, (im_point){x, plot.top}, (im_point){x, plot.bottom});
        im_drawing_text(drawing, pen, (im_point){x, plot.bottom + 12}, INFINITY,
                        tick_label(axis, value).text);
    }
    im_drawing_text(drawing, pen, (im_point){(plot.left + plot.right) / 2, plot.bottom + 32},
                    plot.right - plot.left, axis->title ? axis->title : "");
}

void im_axis_left(im_drawing *drawing, const im_axis *axis, im_box plot)
{
    for (size_t i = 0; i < axis->scale.tick_count; i++) {
        double value = axis->scale.ticks[i];
        double y = im_scale_y(&axis->scale, plot, value);
        im_drawing_line(drawing, grid_pen, (im_point){plot.left, y}, (im_point){plot.right, y});
        im_drawing_text(drawing, label_pen(IM_ANCHOR_END), (im_point){plot.left - 6, y}, INFINITY,
                        tick_label(axis, value).text);
    }
    im_pen pen = label_pen(IM_ANCHOR_MIDDLE);
    pen.upright = true;
    im_point at = {plot.left - IM_AXIS_ROOM_LEFT + 6, (plot.top + plot.bottom) / 2};
    im_drawing_text(drawing, pen, at, plot.bottom - plot.top, axis->title ? axis->title : "");
}

double im_chart_begin(im_drawing *drawing, const char *title, const char *note)
{
    const double room = IM_CHART_WIDTH - 2 * IM_CHART_MARGIN;
    *drawing = (im_drawing){.width = IM_CHART_WIDTH, .title = im_str_copy(title)};
    im_drawing_text(drawing, (im_pen){.ink = IM_INK_TEXT, .size = 15, .bold = true},
                    (im_point){IM_CHART_MARGIN, 22}, room * 0.9, title);
    if (note) {
        im_drawing_text(drawing, label_pen(IM_ANCHOR_START), (im_point){IM_CHART_MARGIN, 42}, room,
                        note);
    }
    return note ? 58 : 40;
}

double im_chart_legend(im_drawing *drawing, double top, const char *const *names, size_t count)
{
    const double right = drawing->width - IM_CHART_MARGIN;
    im_point at = {IM_CHART_MARGIN, top + 8};
    for (size_t i = 0; i < count; i++) {
        double width =
            fmin(im_drawing_text_width(names[i], IM_CHART_FONT), right - IM_CHART_MARGIN - 16);
        if (at.x + 16 + width > right) {
            at = (im_point){IM_CHART_MARGIN, at.y + 18};
        }
        im_drawing_box(drawing, (im_pen){.ink = im_ink_series(i)},
                       (im_box){at.x, at.y - 5, at.x + 10, at.y + 5});
        im_drawing_text(drawing, (im_pen){.ink = IM_INK_TEXT, .size = IM_CHART_FONT},
                        (im_point){at.x + 16, at.y}, width, names[i]);
        at.x += width + 32;
    }
    return count ? at.y + 16 : top;
}
