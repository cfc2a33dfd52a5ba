#include "document/chart/drawing.h"

#include "base/str.h"

#include <math.h>
#include <string.h>
#include <utf8proc.h>

im_ink im_ink_series(size_t index)
{
    return (im_ink)(IM_INK_SERIES + index % IM_SERIES_INKS);
}

uint32_t im_ink_rgb(im_ink ink, bool dark)
{
    /* The series are Okabe and Ito's palette, with grey for its black. */
    static const uint32_t themes[2][IM_INK_COUNT] = {
        {0xFFFFFF, 0x1F2328, 0x59636E, 0xDDE1E6, 0x0072B2, 0xE69F00, 0x009E73, 0xCC79A7, 0x56B4E9,
         0xD55E00, 0x777777, 0xF0E442},
        {0x14171C, 0xE6EAF0, 0x9BA5B1, 0x333A44, 0x2B8FD0, 0xE69F00, 0x12B287, 0xCC79A7, 0x8CD0F5,
         0xE8701A, 0xAAAAAA, 0xF0E442},
    };
    return themes[dark][ink];
}

static char *printable(const char *text)
{
    im_buffer shown = {0};
    im_str_add_printable(&shown, text);
    /* XML and cairo refuse U+FFFE and U+FFFF, so they become U+FFFD. */
    char *whole = im_buffer_take(&shown);
    for (char *at = strstr(whole, "\xEF\xBF"); at; at = strstr(at + 2, "\xEF\xBF")) {
        at[2] = (char)IM_MIN((unsigned char)at[2], 0xBD);
    }
    return whole;
}

void im_drawing_add(im_drawing *drawing, im_mark_kind kind, im_pen pen, const im_point *points,
                    size_t count, const char *text)
{
    bool drawable = count > 0;
    for (size_t i = 0; i < count; i++) {
        drawable = drawable && isfinite(points[i].x) && isfinite(points[i].y);
    }
    if (drawable) {
        *IM_PUSH(drawing->marks, drawing->mark_count) =
            (im_mark){kind, pen, im_memdup(points, count * sizeof *points), count,
                      text ? printable(text) : NULL};
    }
}

void im_drawing_line(im_drawing *drawing, im_pen pen, im_point from, im_point to)
{
    im_drawing_add(drawing, IM_MARK_LINE, pen, (im_point[]){from, to}, 2, NULL);
}

void im_drawing_box(im_drawing *drawing, im_pen pen, im_box box)
{
    const im_point corners[] = {
        {box.left, box.top}, {box.right, box.top}, {box.right, box.bottom}, {box.left, box.bottom}};
    im_drawing_add(drawing, IM_MARK_POLYGON, pen, corners, IM_COUNT(corners), NULL);
}

/* Adds the width of the first character, in ems, and returns its length. */
static size_t advance(const char *text, double *ems)
{
    uint32_t c = '?';
    size_t length = im_utf8_decode((im_bytes){(const uint8_t *)text, strnlen(text, 4)}, &c);
    if (c < 0x80) {
        *ems += strchr(" .,:;'|!()/-fijlrtI", (int)c) ? 0.4 : strchr("mwMW%@", (int)c) ? 1 : 0.66;
    } else {
        *ems += 0.66 * utf8proc_charwidth((utf8proc_int32_t)c);
    }
    return IM_MAX(length, 1);
}

double im_drawing_text_width(const char *text, double size)
{
    double ems = 0;
    while (*text) {
        text += advance(text, &ems);
    }
    return ems * size;
}

void im_drawing_text(im_drawing *drawing, im_pen pen, im_point at, double room, const char *text)
{
    char *whole = printable(text);
    double total = im_drawing_text_width(whole, 1);
    double kept = room / pen.size - 1;
    double ems = 0;
    im_buffer shown = {0};
    bool cut = false;
    for (const char *rest = whole; *rest;) {
        double before = ems;
        size_t length = advance(rest, &ems);
        if (total <= kept + 1.01 || ems <= kept / 3 || total - before <= kept * 2 / 3) {
            im_buffer_add(&shown, rest, length);
        } else if (!cut) {
            im_buffer_puts(&shown, "…");
            cut = true;
        }
        rest += length;
    }
    im_drawing_add(drawing, IM_MARK_TEXT, pen, &at, 1, im_buffer_text(&shown));
    im_buffer_free(&shown);
    free(whole);
}

void im_drawing_free(im_drawing *drawing)
{
    for (size_t i = 0; i < drawing->mark_count; i++) {
        free(drawing->marks[i].points);
        free(drawing->marks[i].text);
    }
    free(drawing->marks);
    free(drawing->title);
    *drawing = (im_drawing){0};
}
