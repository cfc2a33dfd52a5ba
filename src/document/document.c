#include "document/document.h"

#include "base/str.h"

#include <string.h>

enum {
    MOST_CHARTS_OF_A_KIND = 12
};

static im_span span_of(unsigned look, const char *text)
{
    im_buffer shown = {0};
    im_str_add_printable_lines(&shown, text, look & IM_LINES ? "" : NULL);
    return (im_span){im_buffer_take(&shown), look & IM_STYLE_MASK};
}

static void add_span(im_block *block, unsigned look, const char *format, va_list args)
    IM_PRINTF(3, 0);

static void add_span(im_block *block, unsigned look, const char *format, va_list args)
{
    im_buffer text = {0};
    im_buffer_vprintf(&text, format, args);
    *IM_PUSH(block->spans, block->span_count) = span_of(look, im_buffer_text(&text));
    im_buffer_free(&text);
}

im_block *im_document_add(im_document *document, im_block_kind kind)
{
    im_block *block = im_memdup(&(im_block){.kind = kind, .place = document->place}, sizeof *block);
    *IM_PUSH(document->blocks, document->count) = block;
    return block;
}

im_block *im_document_say(im_document *document, im_block_kind kind, unsigned look,
                          const char *format, ...)
{
    im_block *block = im_document_add(document, kind);
    va_list args;
    va_start(args, format);
    add_span(block, look, format, args);
    va_end(args);
    return block;
}

im_block *im_document_table(im_document *document, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    add_span(im_document_add(document, IM_HEADING), IM_BOLD, format, args);
    va_end(args);
    return im_document_add(document, IM_TABLE);
}

void im_block_say(im_block *block, unsigned look, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    add_span(block, look, format, args);
    va_end(args);
}

bool im_block_is_empty(const im_block *block)
{
    return block->kind == IM_CHARTS ? !block->chart_count : !block->row_count && !block->span_count;
}

static void free_spans(im_span *spans, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        free(spans[i].text);
    }
    free(spans);
}

void im_document_free(im_document *document)
{
    for (size_t i = 0; i < document->count; i++) {
        im_block *block = document->blocks[i];
        for (size_t j = 0; j < block->column_count; j++) {
            free(block->columns[j].heading);
            free_spans(block->columns[j].cells, block->columns[j].count);
        }
        for (size_t j = 0; j < block->chart_count; j++) {
            free(block->charts[j].caption);
            im_drawing_free(&block->charts[j].drawing);
        }
        free_spans(block->spans, block->span_count);
        free(block->columns);
        free(block->charts);
        free(block);
    }
    free(document->blocks);
    im_buffer_free(&document->title);
    im_buffer_free(&document->subtitle);
    *document = (im_document){0};
}

static bool is_minor(unsigned look)
{
    return (look & IM_MINOR) == IM_MINOR;
}

static im_column *column_for(im_block *table, const char *heading, unsigned look)
{
    char *shown = span_of(IM_PLAIN, heading).text;
    size_t at = 0;
    while (at < table->column_count && !im_str_equal(table->columns[at].heading, shown)) {
        at++;
    }
    if (at < table->column_count) {
        free(shown);
    } else {
        at = is_minor(look) ? at : table->next_column;
        im_column *last = IM_PUSH(table->columns, table->column_count);
        im_column *column = &table->columns[at];
        memmove(column + 1, column, (size_t)(last - column) * sizeof *column);
        *column = (im_column){.heading = shown, .look = look};
    }
    table->row_count += at == 0;
    table->next_column = is_minor(table->columns[at].look) ? table->next_column : at + 1;
    return &table->columns[at];
}

void im_table_text(im_block *table, const char *heading, unsigned look, const char *text)
{
    im_column *column = column_for(table, heading, look);
    while (text && *text && column->count < table->row_count) {
        im_span *cell = IM_PUSH(column->cells, column->count);
        *cell = span_of(look, column->count == table->row_count ? text : "");
    }
}

void im_table_take(im_block *table, const char *heading, unsigned look, char *text)
{
    im_table_text(table, heading, look, text);
    free(text);
}

void im_table_cell(im_block *table, const char *heading, unsigned look, const char *format, ...)
{
    im_buffer text = {0};
    va_list args;
    va_start(args, format);
    im_buffer_vprintf(&text, format, args);
    va_end(args);
    im_table_take(table, heading, look, im_buffer_take(&text));
}

im_span im_column_cell(const im_column *column, size_t row)
{
    return row < column->count ? column->cells[row] : (im_span){"", IM_PLAIN};
}

bool im_column_is_in(const im_column *column, bool folded)
{
    return column->count && (column->look & IM_KEY || folded == !!(column->look & IM_FOLDED));
}

bool im_table_has_folded_columns(const im_block *table)
{
    bool any = false;
    for (size_t i = 0; i < table->column_count; i++) {
        any |= table->columns[i].count && table->columns[i].look & IM_FOLDED;
    }
    return any;
}

im_block *im_document_charts(im_document *document, const char *heading, const char *note)
{
    im_block *charts = im_document_say(document, IM_CHARTS, IM_PLAIN, "%s", heading);
    im_block_say(charts, IM_DIM, "%s", note);
    charts->most_charts = document->has_charts ? MOST_CHARTS_OF_A_KIND : 0;
    return charts;
}

im_drawing *im_charts_add(im_block *charts, const char *caption)
{
    if (charts->chart_count == charts->most_charts) {
        charts->omitted_charts++;
        return NULL;
    }
    im_chart *chart = IM_PUSH(charts->charts, charts->chart_count);
    chart->caption = span_of(IM_PLAIN, caption).text;
    return &chart->drawing;
}

size_t im_text_start(const char *text, size_t most)
{
    size_t length = strnlen(text, most);
    while (length && (text[length] & 0xC0) == 0x80) {
        length--;
    }
    return length;
}
