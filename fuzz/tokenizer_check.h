/* What the tokenizer's fuzz targets do with a file. */
#pragma once

#include "engine/tokenizer/engine.h"
#include "engine/tokenizer/tokenizer.h"
#include "engine/tokenizer/utf8.h"

/* Whatever loads gives ids within its vocabulary, and the same ones from its cache. They
 * decode to UTF-8, or are refused. */
static inline void check_tokenizer(im_bytes file, const im_encoding *encoding, im_bytes text)
{
    im_error err = {0};
    im_loading loading = {&err, false};
    im_tokenizer *tokenizer = NULL;
    im_simd tier = text.size % 2 ? im_simd_best() : IM_SIMD_PORTABLE;
    im_token_ids out = {0};
    if (im_tokenizer_load(file, encoding, tier, &tokenizer, &loading)
        && im_tokenizer_encode(tokenizer, text, (im_encode_options){0}, &out, &err)) {
        size_t count = out.count;
        uint32_t *first = im_memdup(out.ids, count * sizeof *first);
        bool ok = im_tokenizer_encode(tokenizer, text, (im_encode_options){0}, &out, &err)
               && out.count == count;
        for (size_t i = 0; ok && i < count; i++) {
            ok = first[i] == out.ids[i] && first[i] < im_tokenizer_vocabulary_size(tokenizer);
        }
        im_buffer back = {0};
        if (!ok
            || (im_tokenizer_decode(tokenizer, out, &back, &err)
                && !im_utf8_valid(im_buffer_bytes(&back)))) {
            abort();
        }
        im_buffer_free(&back);
        free(first);
    } else if (!err.message[0]) {
        abort();
    }
    im_tokenizer_close(tokenizer);
}
