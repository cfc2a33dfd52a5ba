#include "report/html/page.h"

#include "base/str.h"

#include <string.h>

enum {
    MOST_CHARTS_OF_A_KIND = 12,
    MOST_ROWS = 300,
    MOST_TEXT_BYTES = 4000,
    /* Charts stop before tables do, so that warnings always have room. */
    MOST_CHART_BYTES = 1200000,
    MOST_BYTES = 1800000,
    /* A column with text this long wraps, and on a phone its table becomes a list. */
    PROSE_BYTES = 48,
    /* Two tables whose rows are no longer than this fit side by side. */
    HALF_ROW_BYTES = 48,
};

static const char style[] =
    "*{box-sizing:border-box}"
    "body{margin:0 auto;padding:1.25rem .75rem 3rem;max-width:66rem;background:var(--chart-paper);"
    "color:var(--chart-text);font:15px/1.45 system-ui,sans-serif;overflow-wrap:anywhere}"
    "main{display:grid;gap:0 "
    "2rem;grid-template-columns:repeat(auto-fill,minmax(min(100%,24rem),1fr))}"
    "main>*{grid-column:1/-1;min-width:0}main>.half:not(:has(figure+figure)){grid-column:auto}"
    "h1{margin:0 0 .75rem;font-size:1.4rem}"
    "h2{margin:1.5rem 0 .5rem;font-size:1.1rem}"
    "p{margin:.4rem 0}"
    ".note,.dim,th{color:var(--chart-muted)}.note{font-size:.875rem}"
    ".bold,.good,.bad{font-weight:600}"
    ".good{color:var(--good)}.bad{color:var(--bad)}.caution{color:var(--caution)}"
    ".verdict{margin:.25rem 0;padding:.5rem .75rem;border-left:4px solid var(--chart-muted);"
    "background:var(--shade)}"
    ".verdict p{margin:0}.verdict p:first-child{font-size:1.05rem;font-weight:600}"
    ".verdict.faster{border-color:var(--good)}.verdict.slower{border-color:var(--bad)}"
    ".charts{display:grid;gap:1rem 2rem;align-items:start;"
    "grid-template-columns:repeat(auto-fill,minmax(min(100%,24rem),1fr))}"
    "figure{margin:.25rem 0 0}figcaption{font-weight:600}"
    "svg{display:block;width:100%;max-width:32rem;height:auto;font-family:inherit}"
    ".table{overflow-x:auto}"
    "table{border-collapse:collapse;font-size:.875rem;font-variant-numeric:tabular-nums}"
    "th,td{padding:.3rem .9rem .3rem 0;border-bottom:1px solid var(--chart-grid);"
    "text-align:right;vertical-align:top;white-space:nowrap}"
    "th{font-weight:400}.left{text-align:left}.prose{white-space:normal;min-width:12rem}"
    "pre{margin:.4rem 0 1rem;padding:.6rem .75rem;background:var(--shade);white-space:pre-wrap}"
    "@media(max-width:40rem){"
    "td:first-child,th:first-child{position:sticky;left:0;background:var(--chart-paper);"
    "white-space:normal;min-width:8.5rem}"
    ".list thead,.list td:empty{display:none}"
    ".list tr{display:flex;flex-wrap:wrap;padding:.4rem 0;border-bottom:1px solid "
    "var(--chart-grid)}"
    ".list td,.list td:first-child{padding:0 .75rem 0 0;border:0;white-space:normal;min-width:0}"
    ".list .prose{width:100%}}";

static void add_text(im_buffer *out, const char *text)
{
    im_buffer shown = {0};
    im_str_add_printable(&shown, text);
    const char *at = im_buffer_text(&shown);
    for (size_t done = 0; *at && (done < MOST_TEXT_BYTES || (*at & 0xC0) == 0x80); done++, at++) {
        switch (*at) {
        case '&': im_buffer_puts(out, "&amp;"); break;
        case '<': im_buffer_puts(out, "&lt;"); break;
        case '>': im_buffer_puts(out, "&gt;"); break;
        default: im_buffer_putc(out, *at);
        }
    }
    im_buffer_puts(out, *at ? "…" : "");
    im_buffer_free(&shown);
}

void im_page_element(im_page *page, const char *tag, const char *class_name, const char *text)
{
    if (class_name) {
        im_buffer_printf(page->out, "<%s class=\"%s\">", tag, class_name);
    } else {
        im_buffer_printf(page->out, "<%s>", tag);
    }
    add_text(page->out, text);
    im_buffer_printf(page->out, "</%s>\n", tag);
}

void im_page_begin(im_page *page, const char *title)
{
    im_buffer *out = page->out;
    im_buffer_puts(out,
                   "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
                   "<meta name=\"viewport\" content=\"width=device-width,initial-scale=1\">\n"
                   "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
                   "style-src 'unsafe-inline'; img-src data:\">\n"
                   "<link rel=\"icon\" href=\"data:,\">\n");
    im_page_element(page, "title", NULL, title);
    im_buffer_puts(out, "<style>\n:root{color-scheme:light dark;"
                        "--good:#0067a3;--bad:#b84a00;--caution:#8a6100;--shade:#f3f5f7;");
    im_drawing_css(false, out);
    im_buffer_puts(out, "}\n@media(prefers-color-scheme:dark){:root{"
                        "--good:#6cbcf0;--bad:#ff9550;--caution:#e3c04d;--shade:#1e232b;");
    im_drawing_css(true, out);
    im_buffer_printf(out, "}}\n%s\n</style>\n</head>\n<body>\n<main>\n", style);
    im_page_element(page, "h1", NULL, title);
}

void im_page_end(im_page *page)
{
    if (page->out->size >= MOST_BYTES) {
        im_page_element(page, "p", "note", "The page is full; --export-json holds everything.");
    }
    im_buffer_puts(page->out, "</main>\n</body>\n</html>\n");
}

typedef struct {
    bool used;
    bool prose;
} column;

static void add_row(im_buffer *out, const im_table *table, const column *columns, size_t row)
{
    static const char *const styles[] = {"", "bold", "dim", "good", "bad", "caution"};
    const char *tag = row ? "td" : "th";
    im_buffer_puts(out, "<tr>");
    for (size_t i = 0; i < table->columns; i++) {
        const struct im_cell *cell = &table->cells[row * table->columns + i];
        if (columns[i].used) {
            im_buffer_printf(out, "<%s class=\"%s%s%s\">", tag, styles[cell->style],
                             table->left_aligned >> i & 1 ? " left" : "",
                             columns[i].prose ? " prose" : "");
            add_text(out, cell->text);
            im_buffer_printf(out, "</%s>", tag);
        }
    }
    im_buffer_puts(out, "</tr>\n");
}

static void add_table(im_buffer *out, const im_table *table)
{
    size_t rows = table->count / table->columns;
    column *columns = im_alloc(table->columns, sizeof *columns);
    for (size_t i = table->columns; i < table->count; i++) {
        columns[i % table->columns].used |= *table->cells[i].text != '\0';
        columns[i % table->columns].prose |= strlen(table->cells[i].text) > PROSE_BYTES;
    }
    /* Figures need their headings; words do not. */
    bool list = table->left_aligned == ((uint64_t)1 << table->columns) - 1;
    im_buffer_printf(out, "<div class=\"table%s\"><table>\n<thead>", list ? " list" : "");
    add_row(out, table, columns, 0);
    im_buffer_puts(out, "</thead>\n");
    size_t row = 1;
    while (row < rows && row <= MOST_ROWS && out->size < MOST_BYTES) {
        add_row(out, table, columns, row++);
    }
    im_buffer_puts(out, "</table></div>\n");
    if (row < rows) {
        im_buffer_printf(out, "<p class=\"note\">And %zu more; --export-json holds all.</p>\n",
                         rows - row);
    }
    free(columns);
}

static bool is_narrow(const im_table *table)
{
    size_t row = 0;
    for (size_t i = 0; i < table->count && row <= HALF_ROW_BYTES; i++) {
        row = (i % table->columns ? row : 0) + strlen(table->cells[i].text) + 2;
    }
    return row <= HALF_ROW_BYTES;
}

void im_page_sections(im_page *page, im_sections *sections)
{
    for (size_t i = 0; i < sections->count && page->out->size < MOST_BYTES; i++) {
        const im_section *section = &sections->items[i];
        im_buffer_puts(page->out,
                       is_narrow(&section->table) ? "<section class=\"half\">\n" : "<section>\n");
        im_page_element(page, "h2", NULL, section->title);
        if (section->table.count > section->table.columns) {
            add_table(page->out, &section->table);
        }
        if (section->note.size) {
            im_page_element(page, "p", "note", section->note.data);
        }
        im_buffer_puts(page->out, "</section>\n");
    }
    im_sections_free(sections);
}

void im_page_open_charts(im_page *page, const char *heading, const char *note)
{
    *page = (im_page){.out = page->out, .heading = heading, .note = note};
}

void im_page_close_charts(im_page *page)
{
    im_buffer_puts(page->out, page->charts ? "</div>\n" : "");
    if (page->omitted) {
        im_buffer_printf(page->out, "<p class=\"note\">%s: %zu more would not fit the page.</p>\n",
                         page->heading, page->omitted);
    }
    im_buffer_puts(page->out, page->charts ? "</section>\n" : "");
}

bool im_page_has_room(im_page *page)
{
    bool room = page->charts < MOST_CHARTS_OF_A_KIND && page->out->size < MOST_CHART_BYTES;
    page->omitted += !room;
    return room;
}

static void add_figure(im_page *page, const char *caption, im_drawing *drawing)
{
    if (page->charts++ == 0) {
        im_buffer_puts(page->out, "<section class=\"half\">\n");
        im_page_element(page, "h2", NULL, page->heading);
        if (page->note) {
            im_page_element(page, "p", "note", page->note);
        }
        im_buffer_puts(page->out, "<div class=\"charts\">\n");
    }
    im_buffer_puts(page->out, "<figure>\n");
    if (*caption) {
        im_page_element(page, "figcaption", NULL, caption);
    }
    im_drawing_svg(drawing, page->out);
    im_buffer_puts(page->out, "</figure>\n");
    im_drawing_free(drawing);
}

void im_page_strips(im_page *page, const char *caption, const im_strip_chart *chart)
{
    im_drawing drawing = {0};
    im_strips_lay_out(chart, &drawing);
    add_figure(page, caption, &drawing);
}

void im_page_curves(im_page *page, const char *caption, const im_curve_chart *chart)
{
    im_drawing drawing = {0};
    im_curves_lay_out(chart, &drawing);
    add_figure(page, caption, &drawing);
}
