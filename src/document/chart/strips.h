/* Rows of bars, intervals or distributions along one axis. Each has its name above it, so the chart
 * is narrow enough for a phone and colour is never the only key. */
#pragma once

#include "document/chart/axis.h"

enum {
    IM_NARROW_WIDTH = 400,
    IM_STRIP_BINS = 64,
};

typedef enum {
    IM_STRIP_BAR,      /* from 0 to the value */
    IM_STRIP_INTERVAL, /* a dot at the value, on a line from low to high */
    IM_STRIP_SHAPE,    /* the bins, with a tick at the value */
} im_strip_kind;

typedef struct {
    const char *name;
    im_label figure; /* written at the right */
    size_t series;
    double value, low, high;
    double bins[IM_STRIP_BINS]; /* counts, in equal steps across the plot */
} im_strip;

typedef struct {
    im_strip_kind kind;
    im_axis axis;
    im_strip *strips;
    size_t count;
    double rule;                /* a dashed line, unless it is 0 */
    double band_low, band_high; /* a shaded range, unless it is empty */
} im_strip_chart;

void im_strips_lay_out(const im_strip_chart *chart, im_drawing *drawing);
