#include "document/chart/drawing.h"

#include "base/str.h"

void im_markup_add_text(im_buffer *out, const char *text)
{
    for (; *text; text++) {
        switch (*text) {
        case '&': im_buffer_puts(out, "&amp;"); break;
        case '<': im_buffer_puts(out, "&lt;"); break;
        case '>': im_buffer_puts(out, "&gt;"); break;
        case '"': im_buffer_puts(out, "&quot;"); break;
        default: im_buffer_putc(out, *text);
        }
    }
}

static void add_variable(im_buffer *out, im_ink ink)
{
    static const char *const roles[IM_INK_SERIES] = {"paper", "text", "muted", "grid"};
    if (ink < IM_INK_SERIES) {
        im_buffer_printf(out, "--chart-%s", roles[ink]);
    } else {
        im_buffer_printf(out, "--chart-series-%d", (int)ink - IM_INK_SERIES + 1);
    }
}

void im_drawing_css(bool dark, im_buffer *out)
{
    for (int ink = 0; ink < IM_INK_COUNT; ink++) {
        add_variable(out, (im_ink)ink);
        im_buffer_printf(out, ":#%06x;", im_ink_rgb((im_ink)ink, dark));
    }
}

static void add_paint(im_buffer *out, const char *property, im_pen pen)
{
    im_buffer_printf(out, "%s style=\"%s:var(", pen.faint ? " opacity=\"0.25\"" : "", property);
    add_variable(out, pen.ink);
    im_buffer_printf(out, ",#%06x)\"", im_ink_rgb(pen.ink, false));
}

static void add_text(im_buffer *out, const im_mark *mark)
{
    static const char *const anchors[] = {"", " text-anchor=\"middle\"", " text-anchor=\"end\""};
    im_point at = mark->points[0];
    im_buffer_printf(out, "<text x=\"%.1f\" y=\"%.1f\" dy=\".35em\" font-size=\"%g\"%s%s", at.x,
                     at.y, mark->pen.size, anchors[mark->pen.anchor],
                     mark->pen.bold ? " font-weight=\"bold\"" : "");
    if (mark->pen.upright) {
        im_buffer_printf(out, " transform=\"rotate(-90 %.1f %.1f)\"", at.x, at.y);
    }
    add_paint(out, "fill", mark->pen);
    im_buffer_putc(out, '>');
    im_markup_add_text(out, mark->text ? mark->text : "");
    im_buffer_puts(out, "</text>\n");
}

static void add_shape(im_buffer *out, const im_mark *mark)
{
    static const char *const elements[] = {
        [IM_MARK_LINE] = "polyline", [IM_MARK_POLYGON] = "polygon", [IM_MARK_DOT] = "circle"};
    im_buffer_printf(out, "<%s", elements[mark->kind]);
    if (mark->kind == IM_MARK_DOT) {
        im_buffer_printf(out, " cx=\"%.1f\" cy=\"%.1f\" r=\"%g\"", mark->points[0].x,
                         mark->points[0].y, mark->pen.size);
    } else {
        for (size_t i = 0; i < mark->point_count; i++) {
            im_buffer_printf(out, "%s%.1f,%.1f", i ? " " : " points=\"", mark->points[i].x,
                             mark->points[i].y);
        }
        im_buffer_putc(out, '"');
    }
    if (mark->kind == IM_MARK_LINE) {
        im_buffer_printf(out, " fill=\"none\" stroke-width=\"%g\"%s", mark->pen.size,
                         mark->pen.dashed ? " stroke-dasharray=\"4\"" : "");
    }
    add_paint(out, mark->kind == IM_MARK_LINE ? "stroke" : "fill", mark->pen);
    im_buffer_puts(out, "/>\n");
}

void im_drawing_svg(const im_drawing *drawing, im_buffer *out)
{
    im_buffer title = {0};
    im_str_add_printable(&title, drawing->title ? drawing->title : "");
    im_buffer_printf(out,
                     "<svg xmlns=\"http://www.w3.org/2000/svg\" class=\"chart\" role=\"img\" "
                     "width=\"%.0f\" height=\"%.0f\" viewBox=\"0 0 %.0f %.0f\" "
                     "font-family=\"sans-serif\" stroke-linejoin=\"round\" aria-label=\"",
                     drawing->width, drawing->height, drawing->width, drawing->height);
    im_markup_add_text(out, im_buffer_text(&title));
    im_buffer_puts(out, "\">\n<rect width=\"100%\" height=\"100%\"");
    add_paint(out, "fill", (im_pen){.ink = IM_INK_PAPER});
    im_buffer_puts(out, "/>\n");
    for (size_t i = 0; i < drawing->mark_count; i++) {
        (drawing->marks[i].kind == IM_MARK_TEXT ? add_text : add_shape)(out, &drawing->marks[i]);
    }
    im_buffer_puts(out, "</svg>\n");
    im_buffer_free(&title);
}
