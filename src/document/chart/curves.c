#include "document/chart/curves.h"

#include "base/str.h"

#include <math.h>

enum {
    PLOT_HEIGHT = 170,
    RIGHT_ROOM = 22,
};

static void draw_run(const im_curve_chart *chart, im_pen pen, const im_point *points, size_t count,
                     im_drawing *drawing)
{
    im_drawing_add(drawing, IM_MARK_LINE, pen, points, count > 1 ? count : 0, NULL);
    pen.size = pen.dashed ? 5 : chart->dots ? 3 : 1.5;
    pen.dashed = false;
    for (size_t i = 0; (chart->dots || count == 1) && i < count; i++) {
        im_drawing_add(drawing, IM_MARK_DOT, pen, &points[i], 1, NULL);
    }
}

static void draw_curve(const im_curve_chart *chart, size_t index, im_box plot, im_drawing *drawing)
{
    const im_curve *curve = &chart->curves[index];
    const im_pen pen = {
        .ink = im_ink_series(index), .size = chart->dots ? 2 : 1.25, .dashed = curve->marks};
    im_point *run = im_alloc(curve->count, sizeof *run);
    size_t length = 0;
    for (size_t i = 0; i <= curve->count; i++) {
        if (i < curve->count && !isnan(curve->points[i].y)) {
            run[length++] = (im_point){im_scale_x(&chart->across.scale, plot, curve->points[i].x),
                                       im_scale_y(&chart->up.scale, plot, curve->points[i].y)};
        } else {
            draw_run(chart, pen, run, length, drawing);
            length = 0;
        }
    }
    free(run);
}

void im_curves_lay_out(const im_curve_chart *chart, im_drawing *drawing)
{
    const char **names = im_alloc(chart->count, sizeof *names);
    for (size_t i = 0; i < chart->count; i++) {
        names[i] = chart->curves[i].name;
    }
    *drawing = (im_drawing){.width = IM_NARROW_WIDTH, .title = im_str_copy(chart->up.title)};
    double top = im_chart_legend(drawing, 0, names, chart->count) + 6;
    const im_box plot = {IM_AXIS_ROOM_LEFT + 2, top, IM_NARROW_WIDTH - RIGHT_ROOM,
                         top + PLOT_HEIGHT};
    drawing->height = plot.bottom + IM_AXIS_ROOM_BELOW;
    im_axis_below(drawing, &chart->across, plot);
    im_axis_left(drawing, &chart->up, plot);
    for (size_t i = 0; i < chart->count; i++) {
        draw_curve(chart, i, plot, drawing);
    }
    free(names);
}
