#include "document/html.h"

#include "base/str.h"

#include <math.h>
#include <string.h>

enum {
    MOST_ROWS = 300,
    MOST_TEXT_BYTES = 4000,
    /* Charts stop before text does, so that warnings always have room. */
    MOST_CHART_BYTES = 1200000,
    MOST_BYTES = 1800000,

    /* In CSS pixels, as the style sheet has them. */
    TABLE_FONT = 14,
    CELL_PADDING = 14,
    WRAPPED_WIDTH = 150,
    PAGE_MARGINS = 24,
    /* A table's class gives the width that it needs, in steps. The last is more than the page's. */
    WIDTH_STEP = 50,
    WIDTH_STEPS = 22,
};

static const char style[] =
    "*{box-sizing:border-box}"
    "body{margin:0 auto;padding:1.25rem 12px 3rem;max-width:1074px;background:var(--chart-paper);"
    "color:var(--chart-text);font:15px/1.45 system-ui,sans-serif;overflow-wrap:anywhere}"
    "main,.charts{display:grid;gap:0 2rem;align-items:start;"
    "grid-template-columns:repeat(auto-fill,minmax(min(100%,24rem),1fr))}"
    "main>*{grid-column:1/-1;min-width:0}main>.half{grid-column:auto}"
    "h1{margin:0 0 .75rem;font-size:1.4rem}h2{margin:1.5rem 0 .5rem;font-size:1.1rem}"
    "p{margin:.4rem 0;white-space:pre-line}"
    ".dim,th,summary{color:var(--chart-muted);font-size:14px;font-weight:400}"
    ".bold,.good,.bad,figcaption{font-weight:600}"
    ".good{color:var(--good)}.bad{color:var(--bad)}.caution{color:var(--caution)}"
    ".answer{margin:.25rem 0;padding:.5rem .75rem;border-left:4px solid var(--chart-muted);"
    "background:var(--shade);font-size:1.05rem}"
    "figure{margin:.25rem 0 .75rem}summary{margin:.4rem 0;cursor:pointer}"
    "svg{display:block;width:100%;max-width:32rem;height:auto;font-family:inherit}"
    "pre{margin:.4rem 0 1rem;padding:.6rem .75rem;background:var(--shade);white-space:pre-wrap}"
    "table{margin:.5rem 0;border-collapse:collapse;font-size:14px;"
    "font-variant-numeric:tabular-nums}"
    "tr{border-bottom:1px solid var(--chart-grid)}"
    "th,td{padding:.3rem 14px .3rem 0;text-align:right;vertical-align:top;overflow-wrap:normal}"
    "th{vertical-align:bottom}td{white-space:nowrap}.left{text-align:left}"
    "td.wraps{white-space:pre-line;overflow-wrap:anywhere;min-width:164px}";

/* Where a table has too little room, each row becomes a list of its cells with their headings. */
static const char *const list_rules[] = {
    " thead{display:none}",
    " td:empty{display:none}",
    " tr{display:flex;flex-wrap:wrap;padding:.4rem 0}",
    " td{padding:0 14px 0 0;text-align:left;white-space:normal;overflow-wrap:anywhere}",
    " td.name{font-weight:600}",
    " td.name:not(:has(+.name)){width:100%}",
    " td[data-heading]::before{content:attr(data-heading) ' ';color:var(--chart-muted)}",
    " td::before{font-weight:400}",
};

static const char *const classes[] = {"", "bold", "dim", "good", "bad", "caution"};

static void add_text(im_buffer *out, const char *text)
{
    char *start = im_str_copy_n(text, im_text_start(text, MOST_TEXT_BYTES));
    im_markup_add_text(out, start);
    im_buffer_puts(out, text[strlen(start)] ? "…" : "");
    free(start);
}

/* Unless there is no text. */
static void add_element(im_buffer *out, const char *tag, const char *text)
{
    im_buffer shown = {0};
    im_str_add_printable(&shown, text);
    if (shown.size) {
        im_buffer_printf(out, "<%s>", tag);
        add_text(out, shown.data);
        im_buffer_printf(out, "</%.*s>\n", (int)strcspn(tag, " "), tag);
    }
    im_buffer_free(&shown);
}

static void add_head(im_buffer *out, const char *title)
{
    im_buffer_puts(out,
                   "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
                   "<meta name=\"viewport\" content=\"width=device-width,initial-scale=1\">\n"
                   "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
                   "style-src 'unsafe-inline'; img-src data:\">\n"
                   "<link rel=\"icon\" href=\"data:,\">\n");
    add_element(out, "title", title);
    im_buffer_puts(out, "<style>\n:root{color-scheme:light dark;"
                        "--good:#0067a3;--bad:#b84a00;--caution:#8a6100;--shade:#f3f5f7;");
    im_drawing_css(false, out);
    im_buffer_puts(out, "}\n@media(prefers-color-scheme:dark){:root{"
                        "--good:#6cbcf0;--bad:#ff9550;--caution:#e3c04d;--shade:#1e232b;");
    im_drawing_css(true, out);
    im_buffer_printf(out, "}}\n%s\n", style);
    for (int steps = 1; steps <= WIDTH_STEPS; steps++) {
        im_buffer_printf(out, "@media(max-width:%dpx){",
                         steps < WIDTH_STEPS ? steps * WIDTH_STEP + PAGE_MARGINS : 1 << 20);
        for (size_t i = 0; i < IM_COUNT(list_rules); i++) {
            im_buffer_printf(out, ".w%d%s", steps, list_rules[i]);
        }
        im_buffer_puts(out, "}\n");
    }
    im_buffer_puts(out, "</style>\n</head>\n");
}

static bool wraps(const im_column *column, const char *text)
{
    return column->look & (IM_KEY | IM_WORDS)
        && im_drawing_text_width(text, TABLE_FONT) > WRAPPED_WIDTH;
}

/* With its headings and its long cells of words wrapped. */
static double least_width(const im_block *table, bool folded)
{
    double sum = 0;
    for (const im_column *c = table->columns; c < table->columns + table->column_count; c++) {
        double width = 0;
        for (const char *rest = c->heading; *rest; rest += strspn(rest, " ")) {
            char *word = im_str_copy_n(rest, strcspn(rest, " "));
            width = fmax(width, im_drawing_text_width(word, TABLE_FONT));
            rest += strlen(word);
            free(word);
        }
        for (size_t i = 0; i < IM_MIN(c->count, MOST_ROWS); i++) {
            const char *text = c->cells[i].text;
            width = fmax(width,
                         wraps(c, text) ? WRAPPED_WIDTH : im_drawing_text_width(text, TABLE_FONT));
        }
        sum += im_column_is_in(c, folded) ? width + CELL_PADDING : 0;
    }
    return sum;
}

static void add_cell(im_buffer *out, const im_column *column, size_t row)
{
    im_span cell = im_column_cell(column, row);
    im_buffer_printf(out, "<td class=\"%s%s%s%s\"", classes[cell.style],
                     column->look & (IM_KEY | IM_WORDS) ? " left" : "",
                     wraps(column, cell.text) ? " wraps" : "",
                     column->look & IM_KEY ? " name" : "");
    if (!(column->look & (IM_KEY | IM_BARE))) {
        im_buffer_puts(out, " data-heading=\"");
        add_text(out, column->heading);
        im_buffer_putc(out, '"');
    }
    im_buffer_putc(out, '>');
    add_text(out, cell.text);
    im_buffer_puts(out, "</td>");
}

static void add_grid(im_buffer *out, const im_block *table, bool folded)
{
    const im_column *end = table->columns + table->column_count;
    im_buffer_printf(out, "<table class=\"w%.0f\">\n<thead><tr>",
                     fmin(ceil(least_width(table, folded) / WIDTH_STEP), WIDTH_STEPS));
    for (const im_column *c = table->columns; c < end; c++) {
        add_element(out, c->look & (IM_KEY | IM_WORDS) ? "th class=\"left\"" : "th",
                    im_column_is_in(c, folded) ? c->heading : "");
    }
    im_buffer_puts(out, "</tr></thead>\n");
    size_t row = 0;
    for (; row < IM_MIN(table->row_count, MOST_ROWS) && out->size < MOST_BYTES; row++) {
        im_buffer_puts(out, "<tr>");
        for (const im_column *c = table->columns; c < end; c++) {
            if (im_column_is_in(c, folded)) {
                add_cell(out, c, row);
            }
        }
        im_buffer_puts(out, "</tr>\n");
    }
    im_buffer_puts(out, "</table>\n");
    if (row < table->row_count) {
        im_buffer_printf(out, "<p class=\"dim\">And %zu more; --export-json holds all.</p>\n",
                         table->row_count - row);
    }
}

static void add_table(im_buffer *out, const im_block *table)
{
    add_grid(out, table, false);
    if (im_table_has_folded_columns(table)) {
        im_buffer_puts(out, "<details><summary>More columns</summary>\n");
        add_grid(out, table, true);
        im_buffer_puts(out, "</details>\n");
    }
}

static void add_spans(im_buffer *out, const im_block *block)
{
    const char *tag = block->kind == IM_HEADING ? "h2" : block->kind == IM_COMMAND ? "pre" : "p";
    bool answer = block->kind == IM_SENTENCE && block->place == IM_ANSWER;
    im_buffer_printf(out, "<%s%s>", tag, answer ? " class=\"answer\"" : "");
    for (size_t i = 0; i < block->span_count && out->size < MOST_BYTES; i++) {
        im_buffer_printf(out, "%s<span class=\"%s\">", i && block->kind == IM_COMMAND ? " " : "",
                         classes[block->spans[i].style]);
        add_text(out, block->spans[i].text);
        im_buffer_puts(out, "</span>");
    }
    im_buffer_printf(out, "</%s>\n", tag);
}

static void add_charts(im_buffer *out, const im_block *block)
{
    add_element(out, "h2", block->spans[0].text);
    add_element(out, "p class=\"dim\"", block->spans[1].text);
    im_buffer_puts(out, "<div class=\"charts\">\n");
    size_t shown = 0;
    for (; shown < block->chart_count && out->size < MOST_CHART_BYTES; shown++) {
        im_buffer_puts(out, "<figure>\n");
        add_element(out, "figcaption", block->charts[shown].caption);
        im_drawing_svg(&block->charts[shown].drawing, out);
        im_buffer_puts(out, "</figure>\n");
    }
    im_buffer_puts(out, "</div>\n");
    size_t omitted = block->omitted_charts + block->chart_count - shown;
    if (omitted) {
        im_buffer_printf(out, "<p class=\"dim\">%zu more would not fit the page.</p>\n", omitted);
    }
}

static void add_blocks(im_buffer *out, const im_document *document, im_place place, bool charts)
{
    const im_block *last = NULL;
    for (size_t i = 0; i < document->count && out->size < MOST_BYTES; i++) {
        const im_block *block = document->blocks[i];
        if (block->place != place || charts != (block->kind == IM_CHARTS)
            || im_block_is_empty(block)) {
            continue;
        }
        if (!last || charts || block->kind == IM_HEADING) {
            im_buffer_printf(out, "%s<section%s>\n", last ? "</section>\n" : "",
                             block->chart_count == 1 ? " class=\"half\"" : "");
        }
        (block->kind == IM_TABLE    ? add_table
         : block->kind == IM_CHARTS ? add_charts
                                    : add_spans)(out, block);
        last = block;
    }
    im_buffer_puts(out, last ? "</section>\n" : "");
}

void im_html_render(const im_document *document, im_buffer *out)
{
    add_head(out, im_buffer_text(&document->title));
    im_buffer_puts(out, "<body>\n<main>\n");
    add_element(out, "h1", im_buffer_text(&document->title));
    add_element(out, "p class=\"answer bold\"", im_buffer_text(&document->subtitle));
    static const im_place places[] = {IM_ANSWER, IM_BODY, IM_APPENDIX};
    for (size_t i = 0; i < IM_COUNT(places); i++) {
        add_blocks(out, document, places[i], false);
        add_blocks(out, document, places[i], true);
    }
    if (out->size >= MOST_BYTES) {
        add_element(out, "p class=\"dim\"", "The page is full; --export-json holds everything.");
    }
    im_buffer_puts(out, "</main>\n</body>\n</html>\n");
}
