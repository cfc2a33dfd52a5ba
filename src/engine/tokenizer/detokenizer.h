/* Turns ids back into text, by the "decoder" of a tokenizer.json. Nothing is prepared until the
 * first call, so those who only encode pay nothing, and are refused no file for its decoder. */
#pragma once

#include "base/buffer.h"
#include "engine/tokenizer/added.h"

/* Zero is empty. */
typedef struct {
    im_vocabulary tokens;
    json_t *description; /* NULL or null joins tokens with spaces, as the reference does */
    im_bytes *by_id;     /* without data where an id gives no text */
    size_t id_limit;
} im_detokenizer;

/* Appends UTF-8. Special tokens, and ids that no token has, are left out. */
bool im_detokenizer_run(im_detokenizer *detokenizer, const im_added_tokens *added,
                        const uint32_t *ids, size_t count, im_buffer *text, im_loading *loading);
void im_detokenizer_free(im_detokenizer *detokenizer);
