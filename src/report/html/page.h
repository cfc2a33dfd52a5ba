/* The parts of the page. Its size is bounded: past a limit, rows and charts are left out, and it
 * says so. */
#pragma once

#include "report/chart/curves.h"
#include "report/sections/sections.h"

typedef struct {
    im_buffer *out;
    const char *heading; /* of the charts to come; written with the first of them */
    const char *note;
    size_t charts;
    size_t omitted;
} im_page;

enum {
    IM_PAGE_MOST_STRIPS = 24,
    IM_PAGE_MOST_CURVES = IM_SERIES_INKS,
};

void im_page_begin(im_page *page, const char *title);
void im_page_end(im_page *page);

/* Users' text, escaped, in an element such as "h2". */
void im_page_element(im_page *page, const char *tag, const char *class_name, const char *text);
/* Adds them and frees them. */
void im_page_sections(im_page *page, im_sections *sections);

/* Charts go between these two, which add nothing if there are none. `note` may be NULL. */
void im_page_open_charts(im_page *page, const char *heading, const char *note);
void im_page_close_charts(im_page *page);
/* Ask before making a chart; a refusal counts as one left out. */
bool im_page_has_room(im_page *page);
void im_page_strips(im_page *page, const char *caption, const im_strip_chart *chart);
void im_page_curves(im_page *page, const char *caption, const im_curve_chart *chart);

/* Each adds a heading and its charts, if the result has something for it. */
void im_page_ratios(im_page *page, const im_result *result);
void im_page_distributions(im_page *page, const im_result *result);
void im_page_time_series(im_page *page, const im_result *result);
void im_page_sweeps(im_page *page, const im_result *result);
void im_page_stages(im_page *page, const im_result *result);
void im_page_throughput(im_page *page, const im_result *result);
void im_page_operators(im_page *page, const im_result *result);
