#include "document/chart/bars.h"

#include "base/str.h"

#include <math.h>

enum {
    ROW = 18,
    HALF_BAR = 7,
    GROUP_HEAD = 28,
    WIDEST_NAME = 280,
    VALUE_ROOM = 64,
};

typedef struct {
    const im_bar_chart *chart;
    im_drawing *drawing;
    im_axis axis;
    im_box plot;
    const char **groups;
    size_t group_count;
    const char **series;
    size_t series_count;
} layout;

/* Adds the name if it is new. */
static size_t index_of(const char ***names, size_t *count, const char *name)
{
    for (size_t i = 0; i < *count; i++) {
        if (im_str_equal((*names)[i], name)) {
            return i;
        }
    }
    *IM_PUSH(*names, *count) = name;
    return *count - 1;
}

static void measure(layout *page, double top)
{
    const im_bar_chart *chart = page->chart;
    double greatest = 0;
    double names = 0;
    for (size_t i = 0; i < chart->count; i++) {
        const im_bar *bar = &chart->bars[i];
        index_of(&page->groups, &page->group_count, bar->group);
        index_of(&page->series, &page->series_count, bar->series);
        greatest = fmax(greatest, bar->value + fmax(bar->spread, 0));
        names = fmax(names, im_drawing_text_width(bar->series, IM_CHART_FONT));
    }
    page->axis = (im_axis){im_scale_linear(0, greatest), chart->unit, chart->format};
    page->plot =
        (im_box){IM_CHART_MARGIN + fmin(names, WIDEST_NAME) + 8, top, IM_CHART_WIDTH - VALUE_ROOM,
                 top + (double)(page->group_count * GROUP_HEAD + chart->count * ROW) + 6};
}

static void draw_bar(layout *page, const im_bar *bar, double y)
{
    const im_scale *scale = &page->axis.scale;
    im_box plot = page->plot;
    im_pen words = {.ink = IM_INK_TEXT, .size = IM_CHART_FONT, .anchor = IM_ANCHOR_END};
    im_drawing_text(page->drawing, words, (im_point){plot.left - 8, y}, WIDEST_NAME, bar->series);

    im_label value = (page->chart->format ? page->chart->format : im_units_number)(bar->value);
    double end = im_scale_x(scale, plot, bar->value);
    im_pen fill = {.ink = im_ink_series(index_of(&page->series, &page->series_count, bar->series))};
    im_drawing_box(page->drawing, fill, (im_box){plot.left, y - HALF_BAR, end, y + HALF_BAR});

    if (bar->spread > 0) {
        end = im_scale_x(scale, plot, bar->value + bar->spread);
        im_point start = {im_scale_x(scale, plot, bar->value - bar->spread), y};
        im_drawing_line(page->drawing, (im_pen){.ink = IM_INK_TEXT, .size = 1.25}, start,
                        (im_point){end, y});
    }
    words.anchor = IM_ANCHOR_START;
    im_drawing_text(page->drawing, words, (im_point){end + 5, y}, INFINITY, value.text);
}

void im_bars_lay_out(const im_bar_chart *chart, im_drawing *drawing)
{
    layout page = {.chart = chart, .drawing = drawing};
    measure(&page, im_chart_begin(drawing, chart->title, chart->note));
    drawing->height = page.plot.bottom + IM_AXIS_ROOM_BELOW + 6;
    im_axis_below(drawing, &page.axis, page.plot);
    double y = page.plot.top;
    for (size_t group = 0; group < page.group_count; group++) {
        /* The grid is covered, so that a long heading can run across it. */
        im_drawing_box(drawing, (im_pen){.ink = IM_INK_PAPER},
                       (im_box){0, y + (group ? 4 : 0), IM_CHART_WIDTH, y + GROUP_HEAD - 3});
        im_drawing_text(drawing, (im_pen){.ink = IM_INK_TEXT, .size = 13, .bold = true},
                        (im_point){IM_CHART_MARGIN, y + 16}, IM_CHART_WIDTH * 0.85,
                        page.groups[group]);
        y += GROUP_HEAD;
        for (size_t i = 0; i < chart->count; i++) {
            if (im_str_equal(chart->bars[i].group, page.groups[group])) {
                draw_bar(&page, &chart->bars[i], y + ROW / 2.0);
                y += ROW;
            }
        }
    }
    free(page.groups);
    free(page.series);
}
