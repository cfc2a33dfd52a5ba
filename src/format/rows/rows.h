/* The texts in a file of lines, JSON Lines, a JSON array, CSV or TSV. */
#pragma once

#include "base/buffer.h"

typedef struct {
    char **texts; /* UTF-8; blank ones are left out */
    size_t count;
    char *field;       /* the key or column that was read; NULL for plain lines */
    const char *guess; /* as from im_textfile_decode */
} im_rows;

/* The extension tells the format; without a known one, the content does. `field` is a key, a
 * dotted path of keys, or a column's name or number. With NULL, it is "text", or else the only
 * field that could be meant. Fails if there is no text at all. */
bool im_rows_load(const char *path, const char *field, im_rows *rows, im_error *err);
/* The same for decoded text; `name` serves only for its extension. */
bool im_rows_parse(const char *text, const char *name, const char *field, im_rows *rows,
                   im_error *err);
void im_rows_free(im_rows *rows);
