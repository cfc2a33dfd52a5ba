/* What the readers of rows share: choosing the field that holds the text, and keeping a row. */
#pragma once

#include "base/buffer.h"

typedef struct {
    char **texts; /* UTF-8; blank ones are left out */
    size_t count;
    char *field;       /* the key or column that was read; NULL for plain lines */
    const char *guess; /* as from im_textfile_decode */
} im_rows;

typedef struct {
    const char *name;
    bool has_words; /* its values are text, and not numbers or one-word labels */
} im_field;

/* Ignores letter case, and whether words are joined by a space, a hyphen or an underscore. */
bool im_field_matches(const char *name, const char *wanted);
/* Whether data sets commonly keep their text under this name. */
bool im_field_is_usual(const char *name);
/* Whether a value has a letter, and a space or a character beyond ASCII. */
bool im_field_has_words(const char *value);
/* `wanted` may be NULL. A failure lists the names. */
bool im_field_choose(const im_field *fields, size_t count, const char *wanted, size_t *chosen,
                     im_error *err);

/* Without the white space around it. */
im_bytes im_rows_trim(const char *text, size_t length);
/* Copies the text, unless it is blank. */
void im_rows_add(im_rows *rows, im_bytes text);

bool im_rows_from_json(const char *text, const char *field, im_rows *rows, im_error *err);
bool im_rows_from_table(const char *text, const char *field, im_rows *rows, im_error *err);
