/* Makes a BPE model from either kind of file, and tells the cache which pieces are tokens. */
#pragma once

#include "engine/tokenizer/bpe.h"
#include "engine/tokenizer/pieces.h"

/* From tiktoken's tokens, whose ids are their ranks. */
bool im_bpe_build_from_ranks(const im_vocabulary *tokens, im_simd tier, im_pieces *pieces,
                             im_loading *loading);

typedef struct {
    const im_vocabulary *tokens; /* indexed */
    const im_vocabulary *merges; /* the left and the right token of each, by turns */
    bool ignore_merges;          /* a piece that is a token is not merged */
    bool replaces_unknown;       /* a byte without a token is not simply dropped */
} im_bpe_description;

/* Fills in the pairs, which have room, and the ids that they make. */
bool im_bpe_add_merges(im_bpe_description description, im_bpe *bpe, im_loading *loading);
/* From tokens whose bytes are spelled as printable characters. */
bool im_bpe_build_from_merges(im_bpe_description description, im_simd tier, im_pieces *pieces,
                              im_loading *loading);
