/* Prints JSON for people and for diffs: indented, with each list of plain values on one line. */
#pragma once

#include "base/buffer.h"
#include "base/json.h"

/* Ends with a newline. */
void im_json_print(im_buffer *out, const json_t *value);
/* The same, to a path as im_file_write takes it. */
bool im_json_save(const char *path, const json_t *value, im_error *err);
