/* The merges of a BPE model, as tables. */
#pragma once

#include "base/simd.h"
#include "engine/tokenizer/pairs.h"
#include "engine/tokenizer/subwords.h"

typedef struct {
    uint32_t byte_ids[256]; /* IM_NO_ID for a byte without a token, which is dropped */
    bool drops_bytes;
    uint32_t *byte_pair_ranks; /* those of `pairs` again, by two bytes; all ones for none */
    im_pairs pairs;
    uint32_t *merged_ids; /* by rank; NULL where a rank is an id */
    /* Tokens that count when they are a whole piece, although merging would not arrive at them. */
    im_vocabulary whole;
    im_simd tier;
    struct im_bpe_work *work;
} im_bpe;

static inline uint32_t im_bpe_merged_id(const im_bpe *bpe, uint32_t rank)
{
    return bpe->merged_ids ? bpe->merged_ids[rank] : rank;
}
