/* What a report calls a row of text. */
#pragma once

#include <stddef.h>

/* Its number and its start, as in `row 3 "The first words..."`. The caller frees it. */
char *im_row_name(size_t row, const char *text);
