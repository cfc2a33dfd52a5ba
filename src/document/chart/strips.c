#include "document/chart/strips.h"

#include "base/str.h"

#include <math.h>

enum {
    SIDE = 24, /* room for half of an outer tick's label */
    NAME_HEIGHT = 20,
    MOST_TICKS = 6,
};

/* Drops ticks until their labels have room, but not one that lies at `kept`. */
static im_scale thinned(im_scale scale, double kept)
{
    size_t stride = (scale.tick_count + MOST_TICKS - 1) / MOST_TICKS;
    size_t first = 0;
    for (size_t i = 0; i < scale.tick_count; i++) {
        first = fabs(scale.ticks[i] - kept) < 1e-9 ? i % stride : first;
    }
    size_t count = 0;
    for (size_t i = first; i < scale.tick_count; i += stride) {
        scale.ticks[count++] = scale.ticks[i];
    }
    scale.tick_count = count;
    return scale;
}

static void draw_shape(im_drawing *drawing, const im_strip *strip, im_box box, im_pen pen)
{
    im_point outline[2 * IM_STRIP_BINS + 2];
    double tallest = 1;
    for (size_t i = 0; i < IM_STRIP_BINS; i++) {
        tallest = fmax(tallest, strip->bins[i]);
    }
    double step = (box.right - box.left) / IM_STRIP_BINS;
    for (size_t i = 0; i < IM_STRIP_BINS; i++) {
        /* A lone slow call should still show. */
        double height = fmax((box.bottom - box.top) * strip->bins[i] / tallest, strip->bins[i] > 0);
        outline[2 * i] = (im_point){box.left + step * (double)i, box.bottom - height};
        outline[2 * i + 1] = (im_point){box.left + step * (double)(i + 1), box.bottom - height};
    }
    outline[IM_COUNT(outline) - 2] = (im_point){box.right, box.bottom};
    outline[IM_COUNT(outline) - 1] = (im_point){box.left, box.bottom};
    im_drawing_add(drawing, IM_MARK_POLYGON, pen, outline, IM_COUNT(outline), NULL);
}

static void draw_marks(const im_strip_chart *chart, const im_strip *strip, im_box box,
                       im_drawing *drawing)
{
    const im_scale *scale = &chart->axis.scale;
    im_pen pen = {.ink = im_ink_series(strip->series), .size = 3};
    im_point at = {im_scale_x(scale, box, strip->value), (box.top + box.bottom) / 2};
    if (chart->kind == IM_STRIP_BAR) {
        im_drawing_box(drawing, pen, (im_box){box.left, box.top, at.x, box.bottom});
    } else if (chart->kind == IM_STRIP_INTERVAL) {
        im_drawing_line(drawing, pen, (im_point){im_scale_x(scale, box, strip->low), at.y},
                        (im_point){im_scale_x(scale, box, strip->high), at.y});
        pen.size = 4.5;
        im_drawing_add(drawing, IM_MARK_DOT, pen, &at, 1, NULL);
    } else {
        draw_shape(drawing, strip, box, pen);
        im_drawing_line(drawing, (im_pen){.ink = IM_INK_TEXT, .size = 1.5},
                        (im_point){at.x, box.bottom - 8}, (im_point){at.x, box.bottom + 3});
    }
}

static void draw_name(const im_strip *strip, double top, im_drawing *drawing)
{
    im_pen pen = {.ink = IM_INK_TEXT, .size = IM_CHART_FONT};
    double room = IM_NARROW_WIDTH - 2 * SIDE - im_drawing_text_width(strip->figure.text, pen.size);
    /* The grid is covered, so that the words can run across it. */
    im_drawing_box(drawing, (im_pen){.ink = IM_INK_PAPER},
                   (im_box){0, top + 2, IM_NARROW_WIDTH, top + NAME_HEIGHT - 2});
    im_drawing_text(drawing, pen, (im_point){SIDE, top + 10}, room, strip->name);
    pen.anchor = IM_ANCHOR_END;
    pen.bold = true;
    im_drawing_text(drawing, pen, (im_point){IM_NARROW_WIDTH - SIDE, top + 10}, INFINITY,
                    strip->figure.text);
}

void im_strips_lay_out(const im_strip_chart *chart, im_drawing *drawing)
{
    const double marks = chart->kind == IM_STRIP_SHAPE ? 44 : 14;
    const double row = NAME_HEIGHT + marks + 4;
    const im_box plot = {SIDE, NAME_HEIGHT - 2, IM_NARROW_WIDTH - SIDE, row * (double)chart->count};
    im_axis axis = chart->axis;
    axis.scale = thinned(axis.scale, chart->rule);
    *drawing = (im_drawing){.width = IM_NARROW_WIDTH,
                            .height = plot.bottom + IM_AXIS_ROOM_BELOW,
                            .title = im_str_copy(axis.title)};
    im_axis_below(drawing, &axis, plot);
    if (chart->band_high > chart->band_low) {
        im_drawing_box(drawing, (im_pen){.ink = IM_INK_MUTED, .faint = true},
                       (im_box){im_scale_x(&axis.scale, plot, chart->band_low), plot.top,
                                im_scale_x(&axis.scale, plot, chart->band_high), plot.bottom});
    }
    for (size_t i = 0; i < chart->count; i++) {
        double top = row * (double)i + NAME_HEIGHT;
        draw_name(&chart->strips[i], top - NAME_HEIGHT, drawing);
        if (chart->rule != 0) {
            double x = im_scale_x(&axis.scale, plot, chart->rule);
            im_drawing_line(drawing, (im_pen){.ink = IM_INK_TEXT, .size = 1.25, .dashed = true},
                            (im_point){x, top - 2}, (im_point){x, top + marks + 4});
        }
        draw_marks(chart, &chart->strips[i], (im_box){plot.left, top, plot.right, top + marks},
                   drawing);
    }
}
