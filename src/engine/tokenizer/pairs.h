/* The rank of each pair of ids that BPE merges. Lookups are bound by memory, so nearly every one
 * reads a single cache line, whose address is known beforehand, and takes no branch. */
#pragma once

#include "engine/tokenizer/tiers.h"
#include "engine/tokenizer/vocabulary.h"

enum {
    IM_PAIRS_PER_LINE = 8
};

/* A slot has the pair above its rank, or is all ones. A full line overflows into the next. */
typedef struct {
    uint64_t slots[IM_PAIRS_PER_LINE];
} im_pair_line;

typedef struct {
    im_pair_line *lines;
    size_t count;
} im_pairs;

void im_pairs_init(im_pairs *pairs, size_t most);
/* Replaces the rank of a pair that is there already. */
void im_pairs_set(im_pairs *pairs, uint64_t pair, uint32_t rank);
/* IM_NO_ID for a pair that does not merge, as any pair with IM_NO_ID in it. */
uint32_t im_pairs_rank(const im_pairs *pairs, uint64_t pair);
void im_pairs_free(im_pairs *pairs);

static inline uint64_t im_pair(uint32_t left, uint32_t right)
{
    return ((uint64_t)left << IM_ID_BITS | right) << IM_ID_BITS;
}

static inline im_pair_line *im_pairs_line(const im_pairs *pairs, uint64_t pair)
{
    uint64_t hash = (pair ^ pair >> 33) * 0x9E3779B97F4A7C15U;
    return pairs->lines + (size_t)((__uint128_t)hash * pairs->count >> 64);
}

static inline bool im_pair_line_is_full(const im_pair_line *line)
{
    return line->slots[IM_PAIRS_PER_LINE - 1] != UINT64_MAX;
}

/* The pair's rank if this line has it, and else IM_NO_ID. */
static inline uint32_t im_pair_line_rank(const im_pair_line *line, uint64_t pair)
{
    uint64_t least = IM_NO_ID;
#pragma GCC unroll 8
    for (size_t i = 0; i < IM_PAIRS_PER_LINE; i++) {
        least = IM_MIN(least, line->slots[i] ^ pair);
    }
    return (uint32_t)least;
}

#if defined(__x86_64__)
IM_AVX2 static inline uint32_t im_pair_line_rank_avx2(const im_pair_line *line, uint64_t pair)
{
    const __m256i *halves = (const __m256i *)line;
    __m256i ranks = _mm256_set1_epi64x(IM_NO_ID);
    __m256i wanted = _mm256_set1_epi64x((int64_t)pair);
    __m256i low = _mm256_cmpeq_epi64(_mm256_andnot_si256(ranks, halves[0]), wanted);
    __m256i high = _mm256_cmpeq_epi64(_mm256_andnot_si256(ranks, halves[1]), wanted);
    unsigned found = (unsigned)(_mm256_movemask_pd(_mm256_castsi256_pd(low))
                                | _mm256_movemask_pd(_mm256_castsi256_pd(high)) << 4);
    uint64_t difference = line->slots[_tzcnt_u32(found) % IM_PAIRS_PER_LINE] ^ pair;
    return (uint32_t)IM_MIN(difference, IM_NO_ID);
}
#endif
