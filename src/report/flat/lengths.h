/* The layout of `run --output` when there is a tokenizer: by length, or for a mix of rows. */
#pragma once

#include "result/result.h"

/* How many cases there are at each length. The layout has room for one. */
size_t im_lengths_settings(const im_result *result);
/* The caller frees it. A length that failed is left out; NULL if nothing was measured. */
json_t *im_flat_lengths(const im_result *result);
