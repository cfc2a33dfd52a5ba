/* The texts in a file of lines, JSON Lines, a JSON array, CSV or TSV. */
#pragma once

#include "format/rows/fields.h"

/* The extension tells the format; without a known one, the content does. `field` is a key, a
 * dotted path of keys, or a column's name or number. With NULL, it is "text", or else the only
 * field that could be meant. Two, joined by a comma, give pairs. Fails if there is no text at all.
 */
bool im_rows_load(const char *path, const char *field, im_rows *rows, im_error *err);
/* The same for decoded text; `name` serves only for its extension. */
bool im_rows_parse(const char *text, const char *name, const char *field, im_rows *rows,
                   im_error *err);
/* Gives the rows that were parsed from this text the labels in another of its fields. */
bool im_rows_add_labels(const char *text, const char *name, const char *field, im_rows *rows,
                        im_error *err);
void im_rows_free(im_rows *rows);
