/* Chooses the likeliest token, again and again, as transformers' `generate` does by default. */
#pragma once

#include "base/json.h"
#include "runtime/decoder.h"

/* The first of the greatest. */
int32_t im_greedy_choose(const float *logits, size_t count);

typedef struct {
    const im_decoder *decoder;
    void *session; /* whose cache is empty, and whose encoder has run */
    size_t vocabulary;
    const im_tensor *prompt; /* int32 */
} im_greedy;

/* The request has "most", a number of tokens, and any of these arrays of ids:
 *   "ends"        after which it stops
 *   "suppressed"  never chosen; and "suppressed_first", not as the first
 *   "languages"   the prompt's second token becomes the likeliest of these to follow its first
 * The reply gains "prompt", as it was used, and "ids". */
bool im_greedy_answer(const im_greedy *greedy, const json_t *request, json_t *reply, im_error *err);
