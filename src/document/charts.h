/* Puts charts into a document: chooses their scales, and splits those that hold too much. */
#pragma once

#include "document/chart/curves.h"
#include "document/document.h"

/* Around positive values: logarithmic if they are far apart. */
im_scale im_scale_around(double low, double high);

/* With the figure that is written beside it. One whose value is not finite is left out. */
void im_strips_add(im_strip_chart *chart, im_strip strip, const char *format, ...) IM_PRINTF(3, 4);

/* Both fit a scale that has no ticks to the values, and free the strips or curves, so that the
 * chart can be filled again. They add nothing for an empty one. */
void im_charts_add_strips(im_block *charts, const char *caption, im_strip_chart *chart);
void im_charts_add_curves(im_block *charts, const char *caption, im_curve_chart *chart);
