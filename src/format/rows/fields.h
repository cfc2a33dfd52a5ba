/* What the readers of rows share: choosing the field that holds the text, and keeping a row. */
#pragma once

#include "base/buffer.h"

typedef struct {
    char **texts;   /* UTF-8; blank ones are left out */
    size_t *places; /* where each stands in the file: its line, or its item of a list, from 1 */
    char **seconds; /* NULL unless the rows are pairs, of which one text may be empty */
    char **labels;  /* NULL unless they were asked for; a row that has none has "" */
    size_t count;
    bool is_column;    /* they are the items of one list in a lone row */
    char *field;       /* the key or column that was read; NULL for plain lines */
    const char *guess; /* as from im_textfile_decode */
} im_rows;

/* A key or column, and how many of its values are of each kind. */
typedef struct {
    const char *name;
    size_t filled, wordy, numeric;
} im_field;

/* Ignores letter case, and whether words are joined by a space, a hyphen or an underscore. */
bool im_field_matches(const char *name, const char *wanted);
/* Whether data sets commonly keep their text under this name. */
bool im_field_is_usual(const char *name);
void im_field_count(im_field *field, const char *value);
/* Whether its values are sentences, and not numbers or one-word labels. */
bool im_field_has_words(im_field field);
/* Of one or more fields. `wanted` may be NULL. Fails, listing the names, if a choice is left. */
bool im_field_choose(const im_field *fields, size_t count, const char *wanted, size_t *chosen,
                     im_error *err);

/* Moves `text` past leading white space, and returns its length without any around it. */
size_t im_rows_trim(const char **text, size_t length);
/* Copies the text, unless it is NULL or blank. */
void im_rows_add(im_rows *rows, size_t place, const char *text, size_t length);

/* With `any_value`, a number or a boolean is read too, as its JSON. */
bool im_rows_from_json(const char *text, const char *field, bool any_value, im_rows *rows,
                       im_error *err);
/* Unless the text is `known` to be a table, it is read as plain lines if it has no columns. */
bool im_rows_from_table(const char *text, const char *field, bool known, im_rows *rows,
                        im_error *err);
