#include "document/chart/scatter.h"

#include "base/str.h"

#include <math.h>

enum {
    PANEL_HEIGHT = 120,
    PANEL_GAP = 12,
    RIGHT_ROOM = 28,
};

/* Each has its number beside it, so that colour is not the only key. */
static void draw_spot(const im_scatter_chart *chart, size_t panel, size_t index, im_box plot,
                      im_drawing *drawing)
{
    const im_spot *spot = &chart->spots[index];
    const im_scale *up = &chart->up.scale;
    im_ink ink = im_ink_series(index);
    im_point at = {im_scale_x(&chart->across[panel].scale, plot, spot->across[panel]),
                   im_scale_y(up, plot, spot->up)};
    char *number = im_str_format("%zu", index + 1);
    im_drawing_line(drawing, (im_pen){.ink = ink, .size = 1.5},
                    (im_point){at.x, im_scale_y(up, plot, spot->low)},
                    (im_point){at.x, im_scale_y(up, plot, spot->high)});
    im_drawing_add(drawing, IM_MARK_DOT, (im_pen){.ink = IM_INK_TEXT, .size = 6.5}, &at,
                   spot->ringed, NULL);
    im_drawing_add(drawing, IM_MARK_DOT, (im_pen){.ink = IM_INK_PAPER, .size = 5.25}, &at,
                   spot->ringed, NULL);
    im_drawing_add(drawing, IM_MARK_DOT, (im_pen){.ink = ink, .size = 4}, &at, 1, NULL);
    im_drawing_text(drawing, (im_pen){.ink = IM_INK_TEXT, .size = IM_CHART_FONT},
                    (im_point){at.x + 9, at.y}, INFINITY, number);
    free(number);
}

static double draw_legend(const im_scatter_chart *chart, im_drawing *drawing)
{
    char **names = im_alloc(chart->count, sizeof *names);
    for (size_t i = 0; i < chart->count; i++) {
        names[i] = im_str_format("%zu  %s", i + 1, chart->spots[i].name);
    }
    double bottom = im_chart_legend(drawing, 0, (const char *const *)names, chart->count);
    for (size_t i = 0; i < chart->count; i++) {
        free(names[i]);
    }
    free(names);
    return bottom;
}

void im_scatter_lay_out(const im_scatter_chart *chart, im_drawing *drawing)
{
    *drawing = (im_drawing){.width = IM_NARROW_WIDTH, .title = im_str_copy(chart->up.title)};
    drawing->height = draw_legend(chart, drawing);
    for (size_t panel = 0; panel < IM_SCATTER_PANELS; panel++) {
        double top = drawing->height + PANEL_GAP;
        const im_box plot = {IM_AXIS_ROOM_LEFT + 2, top, IM_NARROW_WIDTH - RIGHT_ROOM,
                             top + PANEL_HEIGHT};
        if (!chart->across[panel].scale.tick_count) {
            continue;
        }
        im_axis_below(drawing, &chart->across[panel], plot);
        im_axis_left(drawing, &chart->up, plot);
        for (size_t i = 0; i < chart->count; i++) {
            draw_spot(chart, panel, i, plot, drawing);
        }
        drawing->height = plot.bottom + IM_AXIS_ROOM_BELOW;
    }
}
