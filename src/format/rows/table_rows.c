/* Rows from one column of CSV or TSV, whatever the separator and whatever stands above the header.
 */
#include "format/rows/fields.h"

#include "base/str.h"

#include <stdio.h>
#include <string.h>

enum {
    SAMPLE_RECORDS = 100,
    TITLE_RECORDS = 20,
    LONGEST_NAME = 40,
    ONE_COLUMN = '\n', /* as a separator */
};

typedef struct {
    const char *next;
    char separator;
    size_t line; /* of `next` */
} cursor;

typedef struct {
    char **cells;
    size_t count;
    size_t filled; /* cells that are not empty */
    size_t width;  /* up to the last of those */
    cursor start;
    bool open_quote;
} record;

/* One way to read the file. */
typedef struct {
    record sample[SAMPLE_RECORDS]; /* the first that are not empty */
    size_t count;
    size_t top;     /* the header, or the first data if there is none */
    bool named;     /* the header has the field that we look for */
    size_t fitting; /* how many records from `top` on have its number of cells */
} reading;

static void free_record(record *row)
{
    for (size_t i = 0; i < row->count; i++) {
        free(row->cells[i]);
    }
    free(row->cells);
    *row = (record){0};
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

static char *read_cell(cursor *at, record *row)
{
    im_buffer cell = {0};
    const char *start = at->next + strspn(at->next, " ");
    const char *end = *start == '"' ? quoted_end(start, at->separator, &cell) : NULL;
    if (!end) {
        end = start + strcspn(start, (char[]){at->separator, '\n', '\0'});
        im_bytes plain = im_rows_trim(start, (size_t)(end - start));
        bool unclosed = *start == '"' && !memchr(start + 1, '"', plain.size - 1);
        row->open_quote |= unclosed && at->separator != '\t';
        im_buffer_free(&cell);
        im_buffer_add(&cell, plain.data, plain.size);
    }
    for (; start < end; start++) {
        at->line += *start == '\n';
    }
    at->next = end;
    return im_buffer_take(&cell);
}

/* Replaces the record with the next that is not empty. False at the end. */
static bool read_record(cursor *at, record *row)
{
    do {
        free_record(row);
        if (!*at->next) {
            return false;
        }
        row->start = *at;
        for (bool more = true; more;) {
            char *cell = read_cell(at, row);
            *IM_PUSH(row->cells, row->count) = cell;
            row->filled += *cell != '\0';
            row->width = *cell ? row->count : row->width;
            more = *at->next && *at->next != '\n';
            at->next += *at->next != '\0';
        }
        at->line++;
    } while (!row->filled);
    return true;
}

static bool names_field(const record *row, const char *wanted)
{
    for (size_t i = 0; i < row->count; i++) {
        if (wanted ? im_field_matches(row->cells[i], wanted) : im_field_is_usual(row->cells[i])) {
            return true;
        }
    }
    return false;
}

/* Names are short, and are neither numbers nor sentences. */
static bool could_be_header(const record *row)
{
    size_t unlike = 0;
    for (size_t i = 0; i < row->count; i++) {
        const char *cell = row->cells[i];
        size_t length = strlen(cell);
        unlike += length
               && (length > LONGEST_NAME || strspn(cell, "0123456789+-.,") == length
                   || strchr(".!?", cell[length - 1]));
    }
    return unlike == 0;
}

static size_t count_alike(const reading *way, size_t first)
{
    size_t alike = 0;
    for (size_t i = first; i < way->count; i++) {
        alike += way->sample[i].count == way->sample[first].count;
    }
    return alike;
}

/* A spreadsheet pads a title with empty cells, while a header lacks at most its first. */
static bool is_full(const record *row)
{
    return row->filled + !*row->cells[0] == row->width && (row->width > 1 || row->count == 1);
}

/* The header is the widest record near the top that names the field. Failing that, the table
 * starts at the first full record of the commonest shape. */
static void find_top(reading *way, const char *wanted)
{
    for (size_t i = 0; i < way->count; i++) {
        const record *row = &way->sample[i];
        size_t alike = count_alike(way, i);
        bool names = i < TITLE_RECORDS && names_field(row, wanted)
                  && (wanted || i == 0 || could_be_header(row));
        if (names ? !way->named || row->width > way->sample[way->top].width
                  : !way->named && is_full(row) && alike > way->fitting) {
            way->named = names;
            way->top = i;
            way->fitting = alike;
        }
    }
}

static void try_reading(cursor at, const char *wanted, reading *way)
{
    while (way->count < SAMPLE_RECORDS && read_record(&at, &way->sample[way->count])) {
        way->count++;
    }
    find_top(way, wanted);
}

static bool has_header(const reading *way)
{
    const record *top = &way->sample[way->top];
    return way->named
        || (could_be_header(top) && (top->count > 1 || !im_field_has_words(top->cells[0])));
}

/* Higher is likelier. Commas in prose also split lines, but not alike on every line. */
static size_t merit(const reading *way)
{
    if (!way->count) {
        return 0;
    }
    const record *top = &way->sample[way->top];
    bool even = way->fitting * 4 > way->count * 3
             || (has_header(way) && way->fitting > 1 && way->fitting * 2 > way->count - way->top);
    size_t rank = top->count > 1 ? (way->named ? 4
                                    : even     ? 2
                                               : 0)
                                 : (top->start.separator != ONE_COLUMN ? 0
                                    : way->named                       ? 3
                                                                       : 1);
    return rank * (SAMPLE_RECORDS + 1) + way->fitting;
}

static bool choose_column(const reading *way, const char *wanted, size_t *column, im_rows *rows,
                          im_error *err)
{
    const record *top = &way->sample[way->top];
    bool header = has_header(way);
    im_field *fields = im_alloc(top->count, sizeof *fields);
    char (*numbers)[24] = im_alloc(top->count, sizeof *numbers);
    for (size_t i = 0; i < top->count; i++) {
        size_t wordy = 0;
        for (size_t row = way->top + header; row < way->count; row++) {
            wordy += i < way->sample[row].count && im_field_has_words(way->sample[row].cells[i]);
        }
        snprintf(numbers[i], sizeof numbers[i], "%zu", i + 1);
        fields[i] = (im_field){header && *top->cells[i] ? top->cells[i] : numbers[i],
                               wordy * 3 > way->count - way->top - header};
    }
    bool ok = im_field_choose(fields, top->count, wanted, column, err);
    for (size_t i = 0; !ok && i < top->count; i++) {
        ok = im_str_equal(numbers[i], wanted);
        *column = i;
    }
    rows->field = ok ? im_str_copy(fields[*column].name) : NULL;
    free(fields);
    free(numbers);
    return ok;
}

static bool repeats_header(const record *row, const record *header)
{
    bool same = row->count == header->count;
    for (size_t i = 0; same && i < row->count; i++) {
        same = im_str_equal(row->cells[i], header->cells[i]);
    }
    return same;
}

/* A comment, a Markdown fence, or a spreadsheet's closing total. */
static bool is_margin(const record *row, const record *top, cursor after)
{
    const char *first = row->cells[0];
    if (im_field_matches(first, "total")) {
        return top->count > 1 && !after.next[strspn(after.next, " \t\n,;|")];
    }
    return row->count != top->count && (*first == '#' || im_str_starts(first, "```"));
}

static bool read_column(const reading *way, size_t column, im_rows *rows, im_error *err)
{
    const record *top = &way->sample[way->top];
    bool header = has_header(way);
    cursor at = top->start;
    record row = {0};
    bool ok = true;
    while (ok && read_record(&at, &row)) {
        if (is_margin(&row, top, at) || (header && repeats_header(&row, top))) {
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
        } else if (column < row.count) {
            const char *cell = row.cells[column];
            im_rows_add(rows, im_rows_trim(cell, strlen(cell)));
        }
    }
    free_record(&row);
    return ok;
}

bool im_rows_from_table(const char *text, const char *field, im_rows *rows, im_error *err)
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
    for (size_t i = 0; i < count; i++) {
        start.separator = separators[i];
        try_reading(start, field, &ways[i]);
        best = merit(&ways[i]) > merit(best) ? &ways[i] : best;
    }
    size_t column = 0;
    bool ok =
        !best->count
        || (choose_column(best, field, &column, rows, err) && read_column(best, column, rows, err));
    for (size_t i = 0; i < count * SAMPLE_RECORDS; i++) {
        free_record(&ways[i / SAMPLE_RECORDS].sample[i % SAMPLE_RECORDS]);
    }
    free(ways);
    return ok;
}
