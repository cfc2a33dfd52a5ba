/* A chart once it is laid out: a list of shapes, which can be drawn as PNG or as SVG. */
#pragma once

#include "base/buffer.h"

/* A shape names its role, and the theme gives the colour. */
typedef enum {
    IM_INK_PAPER,
    IM_INK_TEXT,
    IM_INK_MUTED,
    IM_INK_GRID,
    IM_INK_SERIES, /* the first of IM_SERIES_INKS; see im_ink_series */
} im_ink;

enum {
    IM_SERIES_INKS = 8,
    IM_INK_COUNT = IM_INK_SERIES + IM_SERIES_INKS,
};

typedef enum {
    IM_MARK_LINE,    /* through the points, `size` wide */
    IM_MARK_POLYGON, /* filled */
    IM_MARK_DOT,     /* of radius `size` */
    IM_MARK_TEXT,    /* `size` high, and centred on its point from top to bottom */
} im_mark_kind;

typedef enum {
    IM_ANCHOR_START,
    IM_ANCHOR_MIDDLE,
    IM_ANCHOR_END,
} im_anchor;

/* In CSS pixels, from the top left corner. */
typedef struct {
    double x;
    double y;
} im_point;

typedef struct {
    double left;
    double top;
    double right;
    double bottom;
} im_box;

typedef struct {
    im_ink ink;
    double size;
    bool faint; /* lets what is under it show, as a band of uncertainty should */
    bool dashed;
    bool bold;
    bool upright; /* text that reads from bottom to top */
    im_anchor anchor;
} im_pen;

typedef struct {
    im_mark_kind kind;
    im_pen pen;
    im_point *points;
    size_t point_count;
    char *text; /* of IM_MARK_TEXT */
} im_mark;

typedef struct {
    double width;
    double height;
    char *title; /* for screen readers */
    im_mark *marks;
    size_t mark_count;
} im_drawing;

/* The series' colours stay distinct under the common kinds of colour blindness, and then repeat. */
im_ink im_ink_series(size_t index);
uint32_t im_ink_rgb(im_ink ink, bool dark);

/* Copies the points and the text, whose control characters become visible escapes. A mark with no
 * points, or one that is not finite, is left out. */
void im_drawing_add(im_drawing *drawing, im_mark_kind kind, im_pen pen, const im_point *points,
                    size_t count, const char *text);
void im_drawing_line(im_drawing *drawing, im_pen pen, im_point from, im_point to);
void im_drawing_box(im_drawing *drawing, im_pen pen, im_box box);
/* Text wider than `room` loses its middle, since names differ most at their ends. */
void im_drawing_text(im_drawing *drawing, im_pen pen, im_point at, double room, const char *text);
/* A generous estimate, since the reader's font is not known. */
double im_drawing_text_width(const char *text, double size);
void im_drawing_free(im_drawing *drawing);

/* Escaped for an element or a quoted attribute of SVG or HTML. */
void im_markup_add_text(im_buffer *out, const char *text);
/* Appends an <svg> element. Each ink is a CSS variable with the light colour as its fall-back. */
void im_drawing_svg(const im_drawing *drawing, im_buffer *out);
/* Appends the declarations of those variables, for a page to put in a rule. */
void im_drawing_css(bool dark, im_buffer *out);
/* Appends a PNG file in the light theme, at two pixels to one. Workers do not call it. */
bool im_drawing_png(const im_drawing *drawing, im_buffer *out, im_error *err);
