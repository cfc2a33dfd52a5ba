#include "format/rows/rows.h"

#include "base/str.h"
#include "base/textfile.h"
#include "format/rows/fields.h"

#include <string.h>

static void from_lines(const char *text, im_rows *rows)
{
    while (*text) {
        size_t length = strcspn(text, "\n");
        im_rows_add(rows, im_rows_trim(text, length));
        text += length + (text[length] == '\n');
    }
}

static bool looks_like_json(const char *text)
{
    text += strspn(text, " \t\n[");
    return *text == '{' && text[1 + strspn(text + 1, " \t\n")] == '"';
}

bool im_rows_parse(const char *text, const char *name, const char *field, im_rows *rows,
                   im_error *err)
{
    bool ok = true;
    bool is_table =
        im_str_ends(name, ".csv") || im_str_ends(name, ".tsv") || im_str_ends(name, ".tab");
    *rows = (im_rows){0};
    if (im_str_ends(name, ".jsonl") || im_str_ends(name, ".ndjson") || im_str_ends(name, ".json")
        || looks_like_json(text)) {
        ok = im_rows_from_json(text, field, rows, err);
    } else if (is_table || field) {
        ok = im_rows_from_table(text, field, rows, err);
    } else {
        from_lines(text, rows);
    }
    ok = ok && (rows->count || im_fail(err, "has no text in any row; check the file"));
    if (!ok) {
        im_rows_free(rows);
    }
    return ok;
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

void im_rows_free(im_rows *rows)
{
    for (size_t i = 0; i < rows->count; i++) {
        free(rows->texts[i]);
    }
    free(rows->texts);
    free(rows->field);
    *rows = (im_rows){0};
}
