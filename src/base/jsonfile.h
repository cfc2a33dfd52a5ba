/* Reads JSON as people write and save it. */
#pragma once

#include "base/json.h"
#include "base/memory.h"

/* Parses decoded text that holds one JSON value of any kind. Comments and trailing commas are
 * accepted; NaN and Infinity, which Python writes, become null; a key given twice is refused.
 * Messages give the line, counting from `first_line`, and the column. */
bool im_jsonfile_parse(im_bytes text, size_t first_line, json_t **json, im_error *err);
/* Reads and parses. The caller releases the value with json_decref. */
bool im_jsonfile_load(const char *path, json_t **json, im_error *err);
/* The same, but NaN and Infinity are refused: for a file in which null has a meaning. */
bool im_jsonfile_load_finite(const char *path, json_t **json, im_error *err);
