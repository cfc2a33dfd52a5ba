/* Scales a picture and cuts out a part of it, with the filters and the rounding of Pillow. */
#pragma once

#include "format/image/pixels.h"

/* Numbered as Pillow numbers them, and so as a preprocessor_config.json does. */
typedef enum {
    IM_FILTER_NEAREST,
    IM_FILTER_LANCZOS,
    IM_FILTER_BILINEAR,
    IM_FILTER_BICUBIC,
    IM_FILTER_COUNT,
} im_filter;

/* One direction is scaled to `scaled` pixels, of which `kept` are taken from `first` on. Those that
 * lie outside the picture are black. */
typedef struct {
    int64_t scaled, first, kept;
} im_span_of_pixels;

/* Computes only what is kept, so a long thin picture costs no more than another. */
bool im_picture_resize(const im_picture *picture, im_span_of_pixels across, im_span_of_pixels down,
                       im_filter filter, im_picture *resized, im_error *err);
