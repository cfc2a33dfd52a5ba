#include "document/terminal.h"

#include "base/environment.h"
#include "base/str.h"

#include <ctype.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <utf8proc.h>

enum {
    INDENT = 2,
    COLUMN_GAP = 2,
    FIELD_GAP = 3,
    LEAST_WRAPPED_WIDTH = 28, /* of a column of words */
    LONGEST_UNIT = 6,         /* with its punctuation */
    TIE = '\1',               /* a space at which no line is broken */
};

/* A line is gathered, with a style for each byte, and then broken to fit. */
typedef struct {
    im_buffer *out;
    bool colour;
    size_t width;
    im_buffer text;
    im_buffer styles;
} screen;

im_terminal im_terminal_at(int descriptor)
{
    struct winsize size = {0};
    long columns = strtol(im_env("COLUMNS", ""), NULL, 10);
    ioctl(descriptor, TIOCGWINSZ, &size);
    return (im_terminal){isatty(descriptor) && !im_env("NO_COLOR", NULL)
                             && !im_str_equal(getenv("TERM"), "dumb"),
                         columns > 0 ? (size_t)columns : size.ws_col};
}

static size_t width_of(const char *text, size_t length)
{
    size_t width = 0;
    uint32_t c = 0;
    for (size_t step; (step = im_utf8_decode((im_bytes){(const uint8_t *)text, length}, &c));
         text += step, length -= step) {
        width += c == TIE ? 1 : (size_t)utf8proc_charwidth((utf8proc_int32_t)c);
    }
    return width;
}

static size_t text_width(const char *text)
{
    return width_of(text, strlen(text));
}

static void add(screen *s, im_span span, bool tied)
{
    for (const char *c = span.text; *c; c++) {
        im_buffer_putc(&s->text, (char)(tied && *c == ' ' ? TIE : *c));
        im_buffer_putc(&s->styles, (char)span.style);
    }
}

static void add_spaces(screen *s, size_t count)
{
    while (count--) {
        add(s, (im_span){" ", IM_PLAIN}, false);
    }
}

/* Of a word, or of a number with the short word after it. */
static size_t piece_length(const char *text)
{
    size_t length = strcspn(text, " \n");
    if (length && !isalpha((uint8_t)*text) && isdigit((uint8_t)text[length - 1])
        && text[length] == ' ' && !isdigit((uint8_t)text[length + 1])) {
        size_t unit = strcspn(text + length + 1, " \n");
        return unit && unit <= LONGEST_UNIT ? length + 1 + unit : length;
    }
    return length;
}

static void print_part(const screen *s, size_t from, size_t to)
{
    static const char *const codes[] = {"", "1", "2", "1;32", "1;31", "33"};
    const char *text = im_buffer_text(&s->text);
    for (size_t i = from; i < to; i++) {
        const char *style = im_buffer_text(&s->styles) + i;
        bool styled = s->colour && *style != IM_PLAIN;
        if (styled && (i == from || style[-1] != *style)) {
            im_buffer_printf(s->out, "\x1b[%sm", codes[(size_t)*style]);
        }
        im_buffer_putc(s->out, (char)(text[i] == TIE ? ' ' : text[i]));
        im_buffer_puts(s->out, styled && (i + 1 == to || style[1] != *style) ? "\x1b[0m" : "");
    }
}

/* Later lines get the indent, or as much of it as their first word leaves. Each line that is broken
 * ends with `continued`. */
static void print_line(screen *s, size_t indent, const char *continued)
{
    const char *text = im_buffer_text(&s->text);
    const size_t width = s->width - IM_MIN(strlen(continued), s->width);
    size_t start = 0;
    size_t end = 0;
    size_t column = 0;
    for (size_t at = 0; text[at += strspn(text + at, " ")];) {
        bool forced = text[at] == '\n';
        at += forced;
        size_t length = piece_length(text + at);
        size_t own = width_of(text + at, length);
        if (forced || (end && column + at - end + own > width)) {
            print_part(s, start, end);
            column = IM_MIN(indent, width - IM_MIN(own, width));
            im_buffer_printf(s->out, "%s\n%*s", continued, (int)column, "");
            start = end = at;
        }
        column += at - end + own;
        end = at += length;
    }
    print_part(s, start, end);
    im_buffer_putc(s->out, '\n');
    im_buffer_free(&s->text);
    im_buffer_free(&s->styles);
}

static void print_text(screen *s, const im_block *block)
{
    bool command = block->kind == IM_COMMAND;
    for (size_t i = 0; i < block->span_count; i++) {
        add_spaces(s, !command ? 0 : i ? 1 : INDENT);
        add(s, block->spans[i], command);
    }
    print_line(s, INDENT, command ? " \\" : "");
}

/* A row as its name and then lines of "heading value", each pair whole if a line can hold it. */
static void print_item(screen *s, const im_block *table, size_t row)
{
    bool new_line = false;
    bool named = table->listed;
    for (const im_column *c = table->columns; c < table->columns + table->column_count; c++) {
        im_span cell = im_column_cell(c, row);
        new_line |=
            (c->look & (IM_NEW_LINE | IM_QUIET)) == IM_NEW_LINE || (!named && !(c->look & IM_KEY));
        named |= new_line;
        if (!*cell.text || c->look & IM_QUIET) {
            continue;
        }
        if (new_line) {
            print_line(s, INDENT, "");
        }
        add_spaces(s, new_line ? INDENT : s->text.size ? FIELD_GAP : 0);
        new_line = false;
        bool bare = table->headless || c->look & (IM_KEY | IM_BARE);
        char *field = im_str_format("%s%s%s", bare ? "" : c->heading, bare ? "" : " ", cell.text);
        add(s, (im_span){field, cell.style}, INDENT + text_width(field) <= s->width);
        free(field);
    }
    print_line(s, INDENT, "");
}

/* The columns from `first` up to `end`, after the keys. `row` is SIZE_MAX for the headings. */
static void print_row(screen *s, const im_block *table, const size_t *widths, size_t first,
                      size_t end, size_t row)
{
    size_t last_start = 0;
    for (size_t i = 0, used = 0; i < end; i++) {
        const im_column *c = &table->columns[i];
        im_span cell = row == SIZE_MAX ? (im_span){c->heading, IM_DIM} : im_column_cell(c, row);
        if (!widths[i] || (i < first && !(c->look & IM_KEY))) {
            continue;
        }
        if (c->look & IM_DITTO && row && im_str_equal(cell.text, im_column_cell(c, row - 1).text)) {
            cell.text = "";
        }
        size_t gap = widths[i] - text_width(cell.text);
        size_t before = c->look & (IM_KEY | IM_WORDS) ? 0 : gap;
        add_spaces(s, before);
        add(s, cell, false);
        add_spaces(s, i + 1 < end ? gap - before + COLUMN_GAP : 0);
        last_start = used;
        used += widths[i] + COLUMN_GAP;
    }
    print_line(s, last_start, "");
}

static size_t column_width(const im_block *table, const im_column *column)
{
    size_t width = table->headless ? 0 : text_width(column->heading);
    for (size_t i = 0; i < column->count; i++) {
        size_t own = text_width(column->cells[i].text);
        width = IM_MAX(width, own);
    }
    return column->count && !(column->look & IM_QUIET) ? width : 0;
}

/* The end of the columns from `first` on that fit beside the keys. The last may be one that wraps.
 */
static size_t band_end(const screen *s, const im_block *table, const size_t *widths, size_t used,
                       size_t first)
{
    size_t i = first;
    for (; i < table->column_count; i++) {
        bool wraps = table->columns[i].look & IM_WORDS;
        if (widths[i]
            && used + (wraps ? IM_MIN(widths[i], LEAST_WRAPPED_WIDTH) : widths[i]) > s->width) {
            break;
        }
        used += widths[i] ? widths[i] + COLUMN_GAP : 0;
    }
    return i;
}

/* A grid that is too wide becomes several, each with the keys, while those leave enough room. */
static bool print_grid(screen *s, const im_block *table, const size_t *widths)
{
    size_t keys = 0;
    size_t key_width = 0;
    for (; keys < table->column_count && table->columns[keys].look & IM_KEY; keys++) {
        key_width += widths[keys] ? widths[keys] + COLUMN_GAP : 0;
    }
    for (size_t first = keys, end = 0; first < table->column_count; first = end) {
        end = band_end(s, table, widths, key_width, first);
        if (end == first || (end < table->column_count && key_width > s->width / 5 * 3)) {
            return false;
        }
    }
    for (size_t first = keys, end = 0; end < table->column_count; first = end) {
        end = band_end(s, table, widths, key_width, first);
        im_buffer_puts(s->out, first > keys ? "\n" : "");
        if (!table->headless) {
            print_row(s, table, widths, first, end, SIZE_MAX);
        }
        for (size_t row = 0; row < table->row_count; row++) {
            print_row(s, table, widths, first, end, row);
        }
    }
    return true;
}

static void print_table(screen *s, const im_block *table)
{
    size_t *widths = im_alloc(table->column_count, sizeof *widths);
    for (size_t i = 0; i < table->column_count; i++) {
        widths[i] = column_width(table, &table->columns[i]);
    }
    bool listed = table->listed || !print_grid(s, table, widths);
    for (size_t row = 0; listed && row < table->row_count; row++) {
        print_item(s, table, row);
    }
    free(widths);
}

void im_terminal_render(const im_document *document, im_terminal terminal, im_buffer *out)
{
    screen s = {
        .out = out, .colour = terminal.colour, .width = terminal.width ? terminal.width : SIZE_MAX};
    const im_block *last = NULL;
    for (im_place place = IM_BODY; place <= IM_ANSWER; place++) {
        for (size_t i = 0; i < document->count; i++) {
            const im_block *block = document->blocks[i];
            if (block->place != place || block->kind == IM_CHARTS || im_block_is_empty(block)) {
                continue;
            }
            bool apart = last
                      && (block->kind == IM_HEADING || last->place != place
                          || (block->kind == IM_TABLE && last->kind != IM_HEADING));
            im_buffer_puts(out, apart ? "\n" : "");
            (block->kind == IM_TABLE ? print_table : print_text)(&s, block);
            last = block;
        }
    }
}
