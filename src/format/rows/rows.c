#include "format/rows/rows.h"

#include "base/str.h"
#include "base/textfile.h"

#include <string.h>

static bool looks_like_json(const char *text)
{
    text += strspn(text, " \t\n");
    if (*text == '[' && text[1 + strspn(text + 1, " \t\n")] == '"') {
        return true;
    }
    text += strspn(text, " \t\n[");
    return *text == '{' && text[1 + strspn(text + 1, " \t\n")] == '"';
}

static bool read_field(const char *text, const char *name, const char *field, bool any_value,
                       im_rows *rows, im_error *err)
{
    bool is_json = im_str_ends(name, ".jsonl") || im_str_ends(name, ".ndjson")
                || im_str_ends(name, ".json") || looks_like_json(text);
    bool is_table =
        im_str_ends(name, ".csv") || im_str_ends(name, ".tsv") || im_str_ends(name, ".tab");
    *rows = (im_rows){0};
    bool ok = is_json ? im_rows_from_json(text, field, any_value, rows, err)
                      : im_rows_from_table(text, field, is_table || field, rows, err);
    ok = ok
      && (rows->count
          || im_fail(err, "has no %s in any row; check the file", any_value ? "label" : "text"));
    if (!ok) {
        im_rows_free(rows);
    }
    return ok;
}

/* The column's text at each of the rows' places, or "". It loses those that it had. */
static char **align(im_rows *column, const im_rows *rows)
{
    char **texts = im_alloc(rows->count, sizeof *texts);
    for (size_t i = 0, at = 0; i < rows->count; i++) {
        while (at < column->count && column->places[at] < rows->places[i]) {
            at++;
        }
        if (at < column->count && column->places[at] == rows->places[i]) {
            texts[i] = column->texts[at];
            column->texts[at] = NULL;
        } else {
            texts[i] = im_str_copy("");
        }
    }
    return texts;
}

/* A row counts if either of its texts does. */
static void join(im_rows *first, im_rows *second, im_rows *rows)
{
    for (size_t i = 0, k = 0; i < first->count || k < second->count;) {
        size_t ours = i < first->count ? first->places[i] : SIZE_MAX;
        size_t theirs = k < second->count ? second->places[k] : SIZE_MAX;
        *IM_PUSH(rows->places, rows->count) = IM_MIN(ours, theirs);
        i += ours <= theirs;
        k += theirs <= ours;
    }
    rows->texts = align(first, rows);
    rows->seconds = align(second, rows);
    rows->field = im_str_format("%s,%s", first->field, second->field);
}

static bool read_pairs(const char *text, const char *name, im_rows *first, const char *field,
                       im_rows *rows, im_error *err)
{
    im_rows second = {0};
    bool ok =
        (!strchr(field, ',')
         || im_fail(err, "--text-field takes one field, or two for pairs; name fewer"))
        && read_field(text, name, field + strspn(field, " "), false, &second, err)
        && (first->is_column == second.is_column
            || im_fail(err, "one field is a list and the other is not; write one pair to a row"));
    if (ok) {
        join(first, &second, rows);
    }
    im_rows_free(&second);
    return ok;
}

/* If what precedes a comma is no field, the comma may be part of a name. */
bool im_rows_parse(const char *text, const char *name, const char *field, im_rows *rows,
                   im_error *err)
{
    const char *comma = field ? strchr(field, ',') : NULL;
    char *before = comma ? im_str_copy_n(field, (size_t)(comma - field)) : NULL;
    im_rows first = {0};
    *rows = (im_rows){0};
    bool ok = comma && read_field(text, name, before, false, &first, err)
                ? read_pairs(text, name, &first, comma + 1, rows, err)
                : read_field(text, name, field, false, rows, comma ? &(im_error){0} : err);
    im_rows_free(&first);
    free(before);
    return ok;
}

bool im_rows_add_labels(const char *text, const char *name, const char *field, im_rows *rows,
                        im_error *err)
{
    im_rows column = {0};
    if (!read_field(text, name, field, true, &column, err)) {
        const char *flag = strstr(err->message, "--text-field");
        return flag
            && im_fail(err, "%.*s--labels%s", (int)(flag - err->message), err->message,
                       flag + strlen("--text-field"));
    }
    rows->labels = align(&column, rows);
    im_rows_free(&column);
    return true;
}

bool im_rows_load(const char *path, const char *field, im_rows *rows, im_error *err)
{
    im_buffer text = {0};
    const char *guess = NULL;
    *rows = (im_rows){0};
    bool ok = im_textfile_read_guessing(path, &text, &guess, err)
           && (im_rows_parse(im_buffer_text(&text), path, field, rows, err)
               || im_error_context(err, "%s", path));
    rows->guess = guess;
    im_buffer_free(&text);
    return ok;
}

static void free_column(char **texts, size_t count)
{
    for (size_t i = 0; texts && i < count; i++) {
        free(texts[i]);
    }
    free(texts);
}

void im_rows_free(im_rows *rows)
{
    free_column(rows->texts, rows->count);
    free_column(rows->seconds, rows->count);
    free_column(rows->labels, rows->count);
    free(rows->places);
    free(rows->field);
    *rows = (im_rows){0};
}
