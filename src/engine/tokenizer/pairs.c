#include "engine/tokenizer/pairs.h"

void im_pairs_init(im_pairs *pairs, size_t most)
{
    /* With 3.5 pairs to a line, one line in forty is full. */
    pairs->count = most * 2 / 7 + 1;
    size_t bytes = pairs->count * sizeof(im_pair_line);
    pairs->lines = memset(im_scratch_alloc(bytes), 0xFF, bytes);
}

/* The line that has the pair, or else the first with room for it. */
static im_pair_line *find_line(const im_pairs *pairs, uint64_t pair, uint32_t *rank)
{
    im_pair_line *line = im_pairs_line(pairs, pair);
    for (;; line = line + 1 < pairs->lines + pairs->count ? line + 1 : pairs->lines) {
        *rank = im_pair_line_rank(line, pair);
        if (!im_pair_line_is_full(line) || *rank != IM_NO_ID) {
            return line;
        }
    }
}

void im_pairs_set(im_pairs *pairs, uint64_t pair, uint32_t rank)
{
    uint32_t old = IM_NO_ID;
    uint64_t *slots = find_line(pairs, pair, &old)->slots;
    size_t place = 0;
    if (old == IM_NO_ID) {
        for (size_t i = 0; i < IM_PAIRS_PER_LINE; i++) {
            place += 1 - (slots[i] >> 63);
        }
    }
    while (old != IM_NO_ID && slots[place] != (pair | old)) {
        place++;
    }
    slots[place] = pair | rank;
}

uint32_t im_pairs_rank(const im_pairs *pairs, uint64_t pair)
{
    uint32_t rank = IM_NO_ID;
    find_line(pairs, pair, &rank);
    return rank;
}

void im_pairs_free(im_pairs *pairs)
{
    free(pairs->lines);
    pairs->lines = NULL;
}
