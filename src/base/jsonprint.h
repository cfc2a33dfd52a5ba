/* Prints JSON for people and for diffs: indented, with each list of plain values on one line. */
#pragma once

#include "base/buffer.h"
#include "base/json.h"

/* Ends with a newline. */
void im_json_print(im_buffer *out, const json_t *value);
