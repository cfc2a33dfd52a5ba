/* Things placed by one figure against each of several others, in panels one below another. */
#pragma once

#include "document/chart/strips.h"

enum {
    IM_SCATTER_PANELS = 3
};

typedef struct {
    const char *name;
    double across[IM_SCATTER_PANELS]; /* NaN leaves it out of that panel */
    double up, low, high;
    bool ringed;
} im_spot;

typedef struct {
    im_axis across[IM_SCATTER_PANELS]; /* one with no ticks gets no panel */
    im_axis up;
    const im_spot *spots;
    size_t count;
} im_scatter_chart;

void im_scatter_lay_out(const im_scatter_chart *chart, im_drawing *drawing);
