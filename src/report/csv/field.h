/* Writes the fields of a CSV row. Each is followed by a comma, which ending the row replaces. */
#pragma once

#include "base/buffer.h"

/* Text that a spreadsheet would take for a formula gets an apostrophe first. NULL is empty. */
void im_csv_text(im_buffer *out, const char *text);
/* Empty unless finite. */
void im_csv_number(im_buffer *out, double value);
void im_csv_end_row(im_buffer *out);
