/* The progress bar: one line on standard error, drawn only on a terminal. */
#pragma once

#include "measure/supervisor/measure.h"

/* Its `update` is NULL when there is no terminal to draw on. */
im_progress im_progress_bar(im_result *result);
void im_progress_clear(void);
