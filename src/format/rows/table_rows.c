/* Rows from one column of CSV or TSV, whatever its separator and titles, or from plain lines. */
#include "format/rows/fields.h"

#include "base/json.h"
#include "base/str.h"

#include <string.h>

enum {
    SAMPLE_RECORDS = 1000,
    TITLE_RECORDS = 20,
    LONGEST_NAME = 40,
    LABEL_REPEATS = 10, /* of the cell above, that show a column to hold labels */
    ONE_COLUMN = '\n',  /* as a separator */
};

typedef struct {
    const char *next;
    char separator;
    size_t line; /* of `next` */
} cursor;

typedef struct {
    json_t *cells;
    size_t count, width; /* of all cells, and up to the last that is not empty */
    cursor start;
    bool after_gap, has_hole, open_quote;
} record;

/* One way to read the file. */
typedef struct {
    record sample[SAMPLE_RECORDS]; /* the first that are not empty */
    size_t count;
    size_t top;     /* the header, or the first data if there is none */
    size_t fitting; /* how many records from `top` on have its number of cells */
    bool named;     /* the header has the field that we look for */
    bool header, doubtful;
} reading;

static const char *cell_at(const record *row, size_t column)
{
    return column < row->count ? json_string_value(json_array_get(row->cells, column)) : "";
}

/* Where the cell that opens with this quote ends, or NULL if the quote is only text. */
static const char *quoted_end(const char *quote, char separator, im_buffer *cell)
{
    for (const char *at = quote + 1; *at; at++) {
        if (at[0] == '"' && at[1] == '"') {
            at++;
        } else if (*at == '"') {
            at += 1 + strspn(at + 1, " ");
            const char *text = im_buffer_text(cell);
            /* Much TSV is written with no quoting, and two stray quotes must not join its rows. */
            bool joins_rows = separator == '\t' && strchr(text, '\t') && strchr(text, '\n');
            return (!*at || *at == '\n' || *at == separator) && !joins_rows ? at : NULL;
        }
        im_buffer_putc(cell, *at);
    }
    return NULL;
}

static void read_cell(cursor *at, record *row)
{
    im_buffer quoted = {0};
    const char *start = at->next + strspn(at->next, " ");
    const char *end = *start == '"' ? quoted_end(start, at->separator, &quoted) : NULL;
    const char *text = end ? im_buffer_text(&quoted) : start;
    at->next = end ? end : start + strcspn(start, (char[]){at->separator, '\n', '\0'});
    size_t length = im_rows_trim(&text, end ? quoted.size : (size_t)(at->next - start));
    row->open_quote |=
        !end && *start == '"' && at->separator != '\t' && !memchr(text + 1, '"', length - 1);
    for (; start < at->next; start++) {
        at->line += *start == '\n';
    }
    json_array_append_new(row->cells, json_stringn_nocheck(text, length));
    row->has_hole |= length && row->count > IM_MAX(row->width, 1);
    row->width = length ? row->count + 1 : row->width;
    row->count++;
    im_buffer_free(&quoted);
}

/* Replaces the record with the next that is no blank, comment or Markdown fence. False at the end.
 */
static bool read_record(cursor *at, record *row)
{
    for (bool gap = false; *at->next; gap = true) {
        json_decref(row->cells);
        *row = (record){.cells = json_array(), .start = *at, .after_gap = gap};
        for (bool more = true; more; at->next += *at->next != '\0') {
            read_cell(at, row);
            more = *at->next && *at->next != '\n';
        }
        at->line++;
        bool fence = im_str_starts(row->start.next, "```") && !strchr(cell_at(row, 0), ' ');
        bool comment = *row->start.next == '#' && at->separator != ONE_COLUMN;
        if (row->width && (row->count > 1 || !(fence || comment))) {
            return true;
        }
    }
    return false;
}

static im_field field_below(const reading *way, size_t top, size_t column)
{
    im_field field = {.name = cell_at(&way->sample[top], column)};
    for (size_t i = top + 1; i < way->count; i++) {
        im_field_count(&field, cell_at(&way->sample[i], column));
    }
    return field;
}

/* A label may be spelled like a name, so a name counts only above sentences. */
static bool names_field(const reading *way, size_t top, const char *wanted)
{
    bool names = false;
    for (size_t i = 0; !names && i < way->sample[top].count; i++) {
        const char *cell = cell_at(&way->sample[top], i);
        names = (wanted ? im_field_matches(cell, wanted) : im_field_is_usual(cell))
             && im_field_has_words(field_below(way, top, i));
    }
    return names;
}

/* The header is the widest record near the top that names the field and is no part of a table
 * above it. Failing that, the table starts at the first full record of the commonest shape. */
static void find_top(reading *way, const char *wanted)
{
    size_t widest = 0;
    for (size_t i = 0; i < way->count; i++) {
        const record *row = &way->sample[i];
        size_t alike = 0;
        for (size_t below = i; below < way->count; below++) {
            alike += way->sample[below].count == row->count;
        }
        bool names = i < TITLE_RECORDS && names_field(way, i, wanted);
        bool heads = names && (wanted || row->width > widest || row->after_gap > row[1].after_gap);
        bool full = !row->has_hole && (row->width > 1 || row->count == 1);
        if (heads ? !way->named || row->width > way->sample[way->top].width
                  : !way->named && full && alike > way->fitting) {
            way->named = heads;
            way->top = i;
            way->fitting = alike;
        }
        way->doubtful |= names;
        widest = full && *row->start.next != '#' ? IM_MAX(widest, row->width) : widest;
    }
}

/* A name is unlike the cells below it; data is a number, a sentence, or a label that recurs. */
static void judge_top(reading *way, const char *wanted)
{
    const record *top = &way->sample[way->top];
    bool sure = false, likely = false, usual = false, words = false, data = false;
    for (size_t i = 0; i < top->width; i++) {
        im_field below = field_below(way, way->top, i), own = {0};
        const char *cell = below.name;
        size_t length = strlen(cell), repeats = 0;
        im_field_count(&own, cell);
        data |= own.numeric || length > LONGEST_NAME || (length && strchr(".!?", cell[length - 1]));
        for (const record *row = top + 1; length && !data && row < way->sample + way->count;
             row++) {
            data = im_str_equal(cell_at(row, i), cell) && !json_equal(row->cells, top->cells);
            repeats += *cell_at(row, i) && im_str_equal(cell_at(row, i), cell_at(row - 1, i));
        }
        way->header |= way->named || (wanted && !own.numeric && im_field_matches(cell, wanted));
        sure |= length && !own.numeric
             && (below.numeric * 2 > below.filled || im_field_matches(cell, "label"));
        likely |= (!own.wordy && im_field_has_words(below)) || repeats >= LABEL_REPEATS;
        usual |= im_field_is_usual(cell);
        words |= own.wordy > 0;
    }
    /* A column's number is how one says that there is no header. */
    bool numbered = wanted && !wanted[strspn(wanted, "0123456789")];
    way->header |= !data && (sure || (likely && !numbered) || (usual && !words));
    bool cut_off = way->top && !top->after_gap && !way->header;
    way->doubtful = !way->named && (way->doubtful || cut_off || (data ? sure : !way->header));
}

/* Higher is likelier. Commas in prose also split lines, but not alike on every line. */
static size_t merit(const reading *way)
{
    const record *top = &way->sample[way->top];
    bool even = way->fitting * 4 > way->count * 3
             || (way->header && way->fitting > 1 && way->fitting * 2 > way->count - way->top);
    bool possible = top->count > 1 ? way->named || even : top->start.separator == ONE_COLUMN;
    size_t rank = possible ? 1 + (top->count > 1) + 2 * way->named : 0;
    return rank * (SAMPLE_RECORDS + 1) + way->fitting;
}

static bool choose_column(const reading *way, const char *wanted, size_t *column, im_rows *rows,
                          im_error *err)
{
    const record *top = &way->sample[way->top];
    im_field *fields = im_alloc(top->count, sizeof *fields);
    char (*numbers)[24] = im_alloc(top->count, sizeof *numbers);
    for (size_t i = 0; i < top->count; i++) {
        fields[i] = field_below(way, way->top, i);
        snprintf(numbers[i], sizeof numbers[i], "%zu", i + 1);
        im_field_count(&fields[i], way->header ? "" : fields[i].name);
        bool by_number = !way->named && im_str_equal(numbers[i], wanted);
        fields[i].name = way->header && *fields[i].name && !by_number ? fields[i].name : numbers[i];
    }
    bool ok = im_field_choose(fields, top->count, wanted, column, err);
    const char *name = way->header ? cell_at(top, *column) : "";
    rows->field = im_str_copy(*name ? name : numbers[*column]);
    free(fields);
    free(numbers);
    return ok;
}

/* A spreadsheet's closing total, or a comment that holds the separator. */
static bool is_margin(const record *row, const record *top, cursor after)
{
    bool total = top->count > 1 && im_field_matches(cell_at(row, 0), "total");
    return total ? !after.next[strspn(after.next, " \t\n,;|")]
                 : row->count != top->count && *row->start.next == '#';
}

static bool read_column(const reading *way, size_t column, im_rows *rows, im_error *err)
{
    const record *top = &way->sample[way->top];
    cursor at = way->sample[way->doubtful && !way->header ? 0 : way->top].start;
    record row = {0};
    bool ok = true;
    while (ok && read_record(&at, &row)) {
        if (is_margin(&row, top, at) || (way->header && json_equal(row.cells, top->cells))) {
            continue;
        }
        if (row.open_quote) {
            ok = im_fail(err,
                         "line %zu opens a quote that its cell does not close; close it, and "
                         "write any quote inside it twice",
                         row.start.line);
        } else if (row.width > top->count) {
            ok = im_fail(err,
                         "line %zu has %zu cells where line %zu has %zu; put quotes around "
                         "text that holds the separator",
                         row.start.line, row.count, top->start.line, top->count);
        }
        im_rows_add(rows, row.start.line, cell_at(&row, column), strlen(cell_at(&row, column)));
    }
    json_decref(row.cells);
    return ok;
}

/* Prose has commas and code is indented, so most lines must be split, by tabs or under a name. */
static bool has_columns(const reading *way)
{
    const record *top = &way->sample[way->top];
    bool tabs = top->start.separator == '\t' && field_below(way, 0, 0).filled * 2 >= way->count;
    return top->width > 1 && way->fitting * 2 > IM_MAX(way->count, 2) && (way->named || tabs);
}

static void read_lines(const char *text, im_rows *rows)
{
    for (size_t line = 1; *text; line++) {
        const char *end = text + strcspn(text, "\n");
        size_t length = im_rows_trim(&text, (size_t)(end - text));
        im_rows_add(rows, line, text, length);
        text = end + (*end != '\0');
    }
}

bool im_rows_from_table(const char *text, const char *field, bool known, im_rows *rows,
                        im_error *err)
{
    char separators[] = {'\t', ',', ';', '|', ONE_COLUMN, '\0'};
    cursor start = {.next = text, .line = 1};
    /* Excel's way to declare it. */
    if (im_str_starts(text, "sep=") && text[4] && text[4] != '"' && text[5] == '\n') {
        memcpy(separators, (char[]){text[4], ONE_COLUMN, '\0'}, 3);
        start = (cursor){.next = text + 6, .line = 2};
    }
    size_t count = strlen(separators);
    reading *ways = im_alloc(count, sizeof *ways);
    const reading *best = ways;
    for (reading *way = ways; way < ways + count; way++) {
        cursor at = {start.next, separators[way - ways], start.line};
        while (way->count < SAMPLE_RECORDS && read_record(&at, &way->sample[way->count])) {
            way->count++;
        }
        find_top(way, field);
        judge_top(way, field);
        best = merit(way) > merit(best) ? way : best;
    }
    bool ok = true;
    size_t column = 0;
    if (!best->count || !(known || has_columns(best))) {
        read_lines(text, rows);
    } else if (!field && (best->doubtful || !(known || best->header))) {
        ok = im_fail(err,
                     "cannot tell whether line %zu is the header; give --text-field the name of "
                     "the column, or its number if there is no header",
                     best->sample[best->top].start.line);
    } else {
        ok = choose_column(best, field, &column, rows, err) && read_column(best, column, rows, err);
    }
    for (size_t i = 0; i < count * SAMPLE_RECORDS; i++) {
        json_decref(ways[i / SAMPLE_RECORDS].sample[i % SAMPLE_RECORDS].cells);
    }
    free(ways);
    return ok;
}
