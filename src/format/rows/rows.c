#include "format/rows/rows.h"

#include "base/str.h"
#include "base/textfile.h"

#include <string.h>

static bool looks_like_json(const char *text)
{
    text += strspn(text, " \t\n[");
    return *text == '{' && text[1 + strspn(text + 1, " \t\n")] == '"';
}

bool im_rows_parse(const char *text, const char *name, const char *field, im_rows *rows,
                   im_error *err)
{
    bool is_json = im_str_ends(name, ".jsonl") || im_str_ends(name, ".ndjson")
                || im_str_ends(name, ".json") || looks_like_json(text);
    bool is_table =
        im_str_ends(name, ".csv") || im_str_ends(name, ".tsv") || im_str_ends(name, ".tab");
    *rows = (im_rows){0};
    bool ok = is_json ? im_rows_from_json(text, field, rows, err)
                      : im_rows_from_table(text, field, is_table || field, rows, err);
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
