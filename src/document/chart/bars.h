/* Grouped bars. They lie on their sides with a name on each, so colour is never the only key. */
#pragma once

#include "document/chart/axis.h"

typedef struct {
    const char *group;
    const char *series;
    double value;  /* not negative */
    double spread; /* a whisker reaches this far each way; 0 draws none */
} im_bar;

typedef struct {
    const char *title;
    const char *note; /* may be NULL */
    const char *unit; /* the axis' title */
    im_label (*format)(double value);
    const im_bar *bars; /* groups and series appear in the order of their first bars */
    size_t count;
} im_bar_chart;

void im_bars_lay_out(const im_bar_chart *chart, im_drawing *drawing);
