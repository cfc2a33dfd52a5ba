/* The parts that charts share: scales with round ticks, axes, headings and legends. */
#pragma once

#include "base/units.h"
#include "document/chart/drawing.h"

enum {
    IM_CHART_WIDTH = 760,
    IM_CHART_MARGIN = 16,
    IM_CHART_FONT = 12,
    IM_AXIS_MAX_TICKS = 12,
    IM_AXIS_ROOM_BELOW = 44, /* what an axis takes outside the plot */
    IM_AXIS_ROOM_LEFT = 76,
};

typedef struct {
    double low;
    double high;
    bool logarithmic;
    double ticks[IM_AXIS_MAX_TICKS];
    size_t tick_count;
} im_scale;

typedef struct {
    im_scale scale;
    const char *title;                /* with the unit, unless the labels have it */
    im_label (*format)(double value); /* such as im_units_time; NULL gives plain numbers */
} im_axis;

/* Both widen the range to round ends. A logarithmic one needs positive values, else it is linear.
 */
im_scale im_scale_linear(double low, double high);
im_scale im_scale_log(double low, double high);

/* Where a value lies in a plot; one beyond the scale lies at its end. */
double im_scale_x(const im_scale *scale, im_box plot, double value);
double im_scale_y(const im_scale *scale, im_box plot, double value);

/* Each draws grid lines across the plot, and labels and a title outside it. */
void im_axis_below(im_drawing *drawing, const im_axis *axis, im_box plot);
void im_axis_left(im_drawing *drawing, const im_axis *axis, im_box plot);

/* Starts a drawing of the usual width, and returns the y below the heading. `note` may be NULL. */
double im_chart_begin(im_drawing *drawing, const char *title, const char *note);
/* Names the series' colours in as many rows as it takes, and returns the y below them. */
double im_chart_legend(im_drawing *drawing, double top, const char *const *names, size_t count);
