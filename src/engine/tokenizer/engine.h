/* The parts of a tokenizer, in the order that text goes through them, and the readers that fill
 * them in. */
#pragma once

#include "engine/tokenizer/added.h"
#include "engine/tokenizer/bpe.h"
#include "engine/tokenizer/detokenizer.h"
#include "engine/tokenizer/encodings.h"
#include "engine/tokenizer/splitter.h"

typedef struct im_tokenizer {
    im_simd tier;
    im_scratch repaired;
    im_added_tokens added;
    im_normalizer normalizer;
    im_splitter splitter;
    im_pieces pieces;
    im_scratch ids_before, ids_after; /* the template */
    size_t vocabulary_size;
    im_detokenizer detokenizer;
} im_tokenizer;

/* im_tokenizer_open for a file's contents, with the instruction set to use. */
bool im_tokenizer_load(im_bytes contents, const im_encoding *encoding, im_simd tier,
                       im_tokenizer **tokenizer, im_loading *loading);

bool im_tokenizer_read_ranks(im_bytes contents, const im_encoding *encoding,
                             im_tokenizer *tokenizer, im_loading *loading);
bool im_tokenizer_read_json(im_bytes contents, im_tokenizer *tokenizer, im_loading *loading);
