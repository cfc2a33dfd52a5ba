/* A file of labels: lines, CSV, TSV, JSON, JSON Lines or a NumPy array. */
#pragma once

#include "base/json.h"
#include "format/rows/fields.h"

/* Gives {"labels": [TEXT...]}. Where the file says whose each label is, "keys" has those names, and
 * "by_id" is true if they are ids rather than files. The caller frees it. */
bool im_label_file_load(const char *path, json_t **file, im_error *err);
/* The same for decoded text. */
bool im_label_file_parse(const char *text, json_t **file, im_error *err);
