#include "document/chart/drawing.h"

#include "host/installation.h"

#include <cairo-ft.h>
#include <cairo.h>
#include <math.h>

enum {
    LONGEST_SIDE = 32000 /* pixels; cairo's images end a little above */
};

static void set_ink(cairo_t *canvas, im_pen pen)
{
    uint32_t rgb = im_ink_rgb(pen.ink, false);
    cairo_set_source_rgba(canvas, (rgb >> 16) / 255.0, (rgb >> 8 & 0xFF) / 255.0,
                          (rgb & 0xFF) / 255.0, pen.faint ? 0.25 : 1);
}

/* An installation carries a font, since its fontconfig has no configuration to find one with, and
 * a server may have none. A pattern that names a file is not looked up. */
static cairo_font_face_t *open_font(bool bold)
{
    char *file = im_installation_find("DejaVuSans.ttf");
    if (!file) {
        FcInit();
        return cairo_toy_font_face_create("sans-serif", CAIRO_FONT_SLANT_NORMAL,
                                          bold ? CAIRO_FONT_WEIGHT_BOLD : CAIRO_FONT_WEIGHT_NORMAL);
    }
    FcConfig *empty = FcConfigCreate();
    FcConfigSetCurrent(empty);
    FcConfigDestroy(empty);
    FcPattern *pattern = FcPatternBuild(NULL, FC_FILE, FcTypeString, file, FC_INDEX, FcTypeInteger,
                                        0, FC_EMBOLDEN, FcTypeBool, bold, NULL);
    cairo_font_face_t *font = cairo_ft_font_face_create_for_pattern(pattern);
    FcPatternDestroy(pattern);
    free(file);
    return font;
}

static void draw_text(cairo_t *canvas, const im_mark *mark)
{
    static const double shares[] = {
        [IM_ANCHOR_START] = 0, [IM_ANCHOR_MIDDLE] = 0.5, [IM_ANCHOR_END] = 1};
    cairo_text_extents_t extents;
    cairo_translate(canvas, mark->points[0].x, mark->points[0].y);
    cairo_rotate(canvas, mark->pen.upright ? -M_PI / 2 : 0);
    cairo_set_font_size(canvas, mark->pen.size);
    cairo_text_extents(canvas, mark->text, &extents);
    cairo_move_to(canvas, -extents.x_advance * shares[mark->pen.anchor], 0.35 * mark->pen.size);
    cairo_show_text(canvas, mark->text);
}

static void draw_shape(cairo_t *canvas, const im_mark *mark)
{
    if (mark->kind == IM_MARK_DOT) {
        cairo_arc(canvas, mark->points[0].x, mark->points[0].y, mark->pen.size, 0, 2 * M_PI);
    }
    for (size_t i = 0; mark->kind != IM_MARK_DOT && i < mark->point_count; i++) {
        cairo_line_to(canvas, mark->points[i].x, mark->points[i].y);
    }
    cairo_set_line_width(canvas, mark->pen.size);
    cairo_set_line_join(canvas, CAIRO_LINE_JOIN_ROUND);
    cairo_set_dash(canvas, (double[]){4}, mark->pen.dashed, 0);
    (mark->kind == IM_MARK_LINE ? cairo_stroke : cairo_fill)(canvas);
}

static cairo_status_t collect(void *out, const unsigned char *data, unsigned int size)
{
    im_buffer_add(out, data, size);
    return CAIRO_STATUS_SUCCESS;
}

bool im_drawing_png(const im_drawing *drawing, im_buffer *out, im_error *err)
{
    double scale = fmin(2, LONGEST_SIDE / fmax(drawing->width, drawing->height));
    cairo_surface_t *image = cairo_image_surface_create(
        CAIRO_FORMAT_RGB24, (int)ceil(drawing->width * scale), (int)ceil(drawing->height * scale));
    cairo_t *canvas = cairo_create(image);
    cairo_font_face_t *fonts[] = {open_font(false), open_font(true)};
    cairo_scale(canvas, scale, scale);
    set_ink(canvas, (im_pen){.ink = IM_INK_PAPER});
    cairo_paint(canvas);
    for (size_t i = 0; i < drawing->mark_count; i++) {
        const im_mark *mark = &drawing->marks[i];
        cairo_save(canvas);
        cairo_new_path(canvas);
        set_ink(canvas, mark->pen);
        cairo_set_font_face(canvas, fonts[mark->pen.bold]);
        (mark->kind == IM_MARK_TEXT ? draw_text : draw_shape)(canvas, mark);
        cairo_restore(canvas);
    }
    cairo_status_t status = cairo_status(canvas);
    status = status ? status : cairo_surface_write_to_png_stream(image, collect, out);
    cairo_destroy(canvas);
    cairo_font_face_destroy(fonts[0]);
    cairo_font_face_destroy(fonts[1]);
    cairo_surface_destroy(image);
    return !status || im_fail(err, "cannot draw the chart: %s", cairo_status_to_string(status));
}
