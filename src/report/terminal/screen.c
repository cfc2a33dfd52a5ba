#include "report/terminal/screen.h"

#include "base/environment.h"
#include "base/str.h"

#include <string.h>
#include <unistd.h>
#include <utf8proc.h>

bool im_screen_has_colour(int descriptor)
{
    return isatty(descriptor) && !im_env("NO_COLOR", NULL) && !im_str_equal(getenv("TERM"), "dumb");
}

static void put(const im_screen *screen, im_style style, const char *text)
{
    static const char *const codes[] = {"", "1", "2", "1;32", "1;31", "33"};
    bool styled = screen->colour && style != IM_PLAIN && *text;
    if (styled) {
        im_buffer_printf(screen->out, "\x1b[%sm", codes[style]);
    }
    im_str_add_printable(screen->out, text);
    im_buffer_puts(screen->out, styled ? "\x1b[0m" : "");
}

void im_screen_phrase(const im_screen *screen, im_style style, im_buffer *phrase)
{
    put(screen, style, im_buffer_text(phrase));
    im_buffer_free(phrase);
}

void im_screen_print(const im_screen *screen, im_style style, const char *format, ...)
{
    im_buffer text = {0};
    va_list args;
    va_start(args, format);
    im_buffer_vprintf(&text, format, args);
    va_end(args);
    im_screen_phrase(screen, style, &text);
}

void im_screen_message(const im_screen *screen, const char *message)
{
    im_str_add_printable_lines(screen->out, message, "    ");
    im_screen_line(screen);
}

void im_screen_line(const im_screen *screen)
{
    im_buffer *out = screen->out;
    while (out->size && out->data[out->size - 1] == ' ') {
        out->size--;
    }
    im_buffer_putc(out, '\n');
}

void im_table_cell(im_table *table, im_style style, const char *format, ...)
{
    im_buffer raw = {0};
    im_buffer shown = {0};
    va_list args;
    va_start(args, format);
    im_buffer_vprintf(&raw, format, args);
    va_end(args);
    im_str_add_printable(&shown, im_buffer_text(&raw));
    *IM_PUSH(table->cells, table->count) = (struct im_cell){im_buffer_take(&shown), style};
    im_buffer_free(&raw);
}

static int width_of(const char *text)
{
    int width = 0;
    im_bytes rest = {(const uint8_t *)text, strlen(text)};
    uint32_t code_point = 0;
    for (size_t length; (length = im_utf8_decode(rest, &code_point));) {
        width += utf8proc_charwidth((utf8proc_int32_t)code_point);
        rest = (im_bytes){rest.data + length, rest.size - length};
    }
    return width;
}

/* 0 for a column with nothing under its heading. */
static int column_width(const im_table *table, size_t column)
{
    int width = 0;
    for (size_t i = table->columns + column; i < table->count; i += table->columns) {
        int own = width_of(table->cells[i].text);
        width = IM_MAX(width, own);
    }
    int heading = width ? width_of(table->cells[column].text) : 0;
    return IM_MAX(width, heading);
}

void im_table_print(im_table *table, const im_screen *screen)
{
    int *widths = im_alloc(table->columns, sizeof *widths);
    for (size_t column = 0; column < table->columns; column++) {
        widths[column] = column_width(table, column);
    }
    for (size_t i = 0; table->columns && i < table->count; i++) {
        size_t column = i % table->columns;
        struct im_cell *cell = &table->cells[i];
        if (widths[column]) {
            int gap = widths[column] - width_of(cell->text);
            bool left = table->left_aligned >> column & 1;
            im_buffer_printf(screen->out, "%*s", left ? 0 : gap, "");
            put(screen, cell->style, cell->text);
            im_buffer_printf(screen->out, "%*s  ", left ? gap : 0, "");
        }
        if (column + 1 == table->columns) {
            im_screen_line(screen);
        }
        free(cell->text);
    }
    free(widths);
    free(table->cells);
    *table = (im_table){0};
}
