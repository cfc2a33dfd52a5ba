/* The rank of each pair of ids that BPE merges. It is a cuckoo table: a pair has two possible
 * places, so a lookup has no branch, and many can be under way at once. */
#pragma once

#include "tokenizer/vocabulary.h"

typedef struct {
    uint64_t *slots; /* the two ids above the rank; all ones when empty */
    uint64_t factors[2];
    int shift;
    size_t count;
} im_pairs;

void im_pairs_init(im_pairs *pairs, size_t expected);
/* Replaces the rank of a pair that is there already. */
void im_pairs_set(im_pairs *pairs, uint32_t left, uint32_t right, uint32_t rank);
void im_pairs_free(im_pairs *pairs);

IM_ALWAYS_INLINE uint64_t im_pairs_key(uint32_t left, uint32_t right)
{
    return ((uint64_t)left << IM_ID_BITS | right) << IM_ID_BITS;
}

IM_ALWAYS_INLINE uint64_t *im_pairs_place(const im_pairs *pairs, uint64_t key, int which)
{
    return &pairs->slots[(key >> IM_ID_BITS) * pairs->factors[which] >> pairs->shift];
}

/* IM_NO_ID for a pair that does not merge, as any pair with IM_NO_ID in it. */
IM_ALWAYS_INLINE uint32_t im_pairs_rank(const im_pairs *pairs, uint64_t key)
{
    uint64_t first = *im_pairs_place(pairs, key, 0) ^ key;
    uint64_t second = *im_pairs_place(pairs, key, 1) ^ key;
    uint64_t nearer = IM_MIN(first, second);
    return (uint32_t)IM_MIN(nearer, IM_NO_ID);
}
