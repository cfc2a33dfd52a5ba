/* Lines over two axes, in a chart that is narrow enough for a phone. */
#pragma once

#include "document/chart/strips.h"

typedef struct {
    const char *name;
    im_point *points; /* in the axes' units; a y of NaN breaks the line */
    size_t count;
    bool marks; /* it is no series, but a dashed line to read them against, or one large dot */
} im_curve;

typedef struct {
    im_axis across;
    im_axis up;
    bool dots;
    im_curve *curves;
    size_t count;
} im_curve_chart;

void im_curves_lay_out(const im_curve_chart *chart, im_drawing *drawing);
