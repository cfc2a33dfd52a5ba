/* SentencePiece's precompiled character map, applied as tokenizers does: by grapheme cluster. */
#pragma once

#include "engine/tokenizer/loading.h"
#include "engine/tokenizer/scratch.h"

/* Zero is empty. */
typedef struct {
    im_scratch blob;
    const uint32_t *units; /* a double-array trie over bytes */
    size_t unit_count;
    im_bytes replacements; /* each ends with a NUL */
    uint8_t *joining, *sequences;
} im_charsmap;

bool im_charsmap_open(im_bytes base64, im_charsmap *map, im_loading *loading);
void im_charsmap_free(im_charsmap *map);
/* The most bytes of a character that the map may take together with this one after it, apart from
 * CR before LF. It is four, the most of all, for one that may join what follows it. */
size_t im_charsmap_reach(const im_charsmap *map, im_bytes character);
/* Adds the mapped text; it stops early once `out` has grown past the limit. */
void im_charsmap_apply(const im_charsmap *map, im_bytes text, size_t limit, im_scratch *out);
