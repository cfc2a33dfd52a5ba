#include "document/markdown.h"

#include <ctype.h>
#include <string.h>

enum {
    /* GitHub takes 65536 characters. No row or block starts past the first, and text ends at the
     * second. */
    MOST_BYTES = 50000,
    MOST_TEXT_BYTES = 60000,
    MOST_CELL_BYTES = 400,
    MOST_SPAN_BYTES = 1000,
    MOST_COMMAND_BYTES = 2000,
    MOST_ROWS = 50,
};

/* Whether GitHub would make a mention, an issue's link, an emoji or a web link of what is here. */
static bool starts_reference(const char *start, const char *at)
{
    return (strchr("@#:", *at) && at[1] && at[1] != ' ' && (*at != ':' || !isdigit((uint8_t)at[1])))
        || (*at == '.' && at - start >= 3 && strncmp(at - 3, "www", 3) == 0);
}

static void add_text(im_buffer *out, const char *text, size_t most_bytes)
{
    const char *end = text + im_text_start(text, most_bytes);
    const char *at = text;
    for (; at < end && (out->size < MOST_TEXT_BYTES || (*at & 0xC0) == 0x80); at++) {
        bool inner = *at == '_' && at > text && isalnum((uint8_t)at[-1]) && isalnum((uint8_t)at[1]);
        im_buffer_puts(out, !inner && strchr("\\`*_[]<>&|~$#", *at) ? "\\" : "");
        im_buffer_add(out, *at == '\n' ? "<br>" : at, *at == '\n' ? strlen("<br>") : 1);
        /* Those are found after escapes are undone, but not across a comment. */
        im_buffer_puts(out, starts_reference(text, at) ? "<!---->" : "");
    }
    im_buffer_puts(out, *at ? "…" : "");
}

static void add_spans(im_buffer *out, const im_block *block)
{
    im_buffer_puts(out, block->kind == IM_HEADING ? "#### " : "");
    for (size_t i = 0; i < block->span_count; i++) {
        im_span span = block->spans[i];
        bool bold = span.style != IM_PLAIN && span.style != IM_DIM && block->kind != IM_HEADING;
        /* A tag keeps what follows from starting a list or a block of code. */
        bool guarded = !i && block->kind != IM_HEADING && strspn(span.text, " +-0123456789");
        im_buffer_puts(out, bold ? "<b>" : guarded ? "<b></b>" : "");
        add_text(out, span.text, MOST_SPAN_BYTES);
        im_buffer_puts(out, bold ? "</b>" : "");
    }
    im_buffer_puts(out, "\n\n");
}

/* It is one line, and a shell's word never starts with a backtick, so it cannot close the fence. */
static void add_command(im_buffer *out, const im_block *block)
{
    im_buffer line = {0};
    for (size_t i = 0; i < block->span_count; i++) {
        im_buffer_separate(&line, " ");
        im_buffer_puts(&line, block->spans[i].text);
    }
    size_t length = im_text_start(im_buffer_text(&line), MOST_COMMAND_BYTES);
    im_buffer_printf(out, "```\n%.*s%s\n```\n\n", (int)length, im_buffer_text(&line),
                     length < line.size ? "…" : "");
    im_buffer_free(&line);
}

/* Row 0 has the headings, and row 1 the alignments. */
static void add_row(im_buffer *out, const im_block *table, bool folded, size_t row)
{
    for (const im_column *c = table->columns; c < table->columns + table->column_count; c++) {
        im_span cell = row > 1 ? im_column_cell(c, row - 2) : (im_span){c->heading, IM_DIM};
        const char *mark =
            *cell.text && (cell.style == IM_GOOD || cell.style == IM_BAD) ? "**" : "";
        if (im_column_is_in(c, folded) && row == 1) {
            im_buffer_puts(out, c->look & (IM_KEY | IM_WORDS) ? "|:--" : "|--:");
        } else if (im_column_is_in(c, folded)) {
            im_buffer_printf(out, "| %s", mark);
            add_text(out, cell.text, MOST_CELL_BYTES);
            im_buffer_printf(out, "%s ", mark);
        }
    }
    im_buffer_puts(out, "|\n");
}

static void add_grid(im_buffer *out, const im_block *table, bool folded)
{
    size_t row = 0;
    add_row(out, table, folded, 0);
    add_row(out, table, folded, 1);
    while (row < IM_MIN(table->row_count, MOST_ROWS) && out->size < MOST_BYTES) {
        add_row(out, table, folded, 2 + row++);
    }
    if (row < table->row_count) {
        im_buffer_printf(out, "\nAnd %zu more; `--export-csv` and `--export-json` hold all.\n",
                         table->row_count - row);
    }
    im_buffer_putc(out, '\n');
}

static void add_table(im_buffer *out, const im_block *table)
{
    add_grid(out, table, false);
    if (im_table_has_folded_columns(table) && out->size < MOST_BYTES) {
        im_buffer_puts(out, "<details><summary>More columns</summary>\n\n");
        add_grid(out, table, true);
        im_buffer_puts(out, "</details>\n\n");
    }
}

static void add_blocks(im_buffer *out, const im_document *document, im_place place)
{
    for (size_t i = 0; i < document->count && out->size < MOST_BYTES; i++) {
        const im_block *block = document->blocks[i];
        if (block->place == place && block->kind != IM_CHARTS && !im_block_is_empty(block)) {
            (block->kind == IM_TABLE     ? add_table
             : block->kind == IM_COMMAND ? add_command
                                         : add_spans)(out, block);
        }
    }
}

void im_markdown_render(const im_document *document, im_buffer *out)
{
    add_blocks(out, document, IM_ANSWER);
    add_blocks(out, document, IM_BODY);
    im_buffer_puts(out, "<details><summary>Appendix</summary>\n\n");
    add_blocks(out, document, IM_APPENDIX);
    im_buffer_puts(out, "</details>\n");
    if (out->size >= MOST_BYTES) {
        im_buffer_puts(out, "\nCut to fit a comment; `--export-html` holds more.\n");
    }
}
