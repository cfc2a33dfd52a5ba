/* The split patterns as arithmetic on masks with one bit for each of 64 bytes.
 *
 * A block begins where a piece begins, and no pattern looks behind, so nothing is carried from one
 * block to the next. Each rule returns the starts of pieces that are certain whatever follows the
 * block. It gives up early at what is rare and awkward, which is then left to im_pattern_match.
 * Shifting left looks at the byte before; adding a bit to a run of ones finds the run's end. */
#pragma once

#include "engine/tokenizer/pattern.h"

/* Every byte of a character has the character's class. */
typedef struct {
    uint64_t letter, number, space, upper, lower, leads, trails, inner;
    const uint8_t *text; /* readable for a few bytes past the block */
} im_block;

IM_ALWAYS_INLINE uint64_t run_starts(uint64_t mask)
{
    return mask & ~(mask << 1);
}

/* The bits of each run from its first seed on. Seeds lie within the runs. */
IM_ALWAYS_INLINE uint64_t spread(uint64_t seeds, uint64_t runs)
{
    return (((seeds + runs) ^ runs) & runs) | seeds;
}

/* From the first bytes of characters to those of the next ones. */
IM_ALWAYS_INLINE uint64_t next_characters(const im_block *block, uint64_t firsts)
{
    return ((firsts << 1) + block->inner) & ~block->inner;
}

/* From the last bytes of white space, which has three at most, to the first. */
IM_ALWAYS_INLINE uint64_t first_bytes(const im_block *block, uint64_t lasts)
{
    uint64_t middles = (lasts & ~block->inner) | (lasts & block->inner) >> 1;
    return (middles & ~block->inner) | (middles & block->inner) >> 1;
}

/* The bits below the lowest one; all of them if there is none. */
IM_ALWAYS_INLINE uint64_t below_lowest(uint64_t mask)
{
    return (mask - 1) & ~mask;
}

IM_ALWAYS_INLINE uint64_t highest(uint64_t mask)
{
    return (uint64_t)1 << (63 - __builtin_clzll(mask));
}

/* How white space is cut depends on how it ends, so only the start of a run that reaches the end of
 * the block is certain. */
IM_ALWAYS_INLINE uint64_t certain(const im_block *block)
{
    return ~block->space ? (highest(~block->space) << 2) - 1 : 0;
}

/* Of the candidates, which start runs, those whose run is followed by one of `ends`. */
IM_ALWAYS_INLINE uint64_t runs_ending_in(uint64_t candidates, uint64_t runs, uint64_t ends)
{
    uint64_t found = 0;
    for (uint64_t left = (candidates + runs) & ~runs & ends; left; left &= left - 1) {
        found |= highest(candidates & below_lowest(left));
    }
    return found;
}

IM_ALWAYS_INLINE size_t contraction_at(const im_block *block, uint64_t apostrophes, bool any_case)
{
    return im_pattern_contraction(block->text + __builtin_ctzll(apostrophes), 3, any_case);
}

/* Makes a piece of each contraction whose apostrophe starts one. */
IM_ALWAYS_INLINE uint64_t cut_contractions(const im_block *block, uint64_t starts, bool any_case)
{
    uint64_t left = starts & block->leads & ~block->space & block->letter >> 1;
    for (; left; left &= left - 1) {
        size_t size = contraction_at(block, left, any_case);
        uint64_t apostrophe = left & -left;
        starts = size ? (starts & ~(apostrophe << 1)) | apostrophe << size : starts;
    }
    return starts;
}

IM_ALWAYS_INLINE uint64_t gpt2_starts(const im_block *block)
{
    uint64_t sign = ~(block->letter | block->number | block->space);
    uint64_t after_blank = (block->space & block->leads) << 1;
    uint64_t starts = run_starts(block->letter) | run_starts(block->number) | run_starts(sign);
    starts = (starts & ~after_blank) | run_starts(block->space)
           | first_bytes(block, block->space & ~(block->space >> 1));
    return cut_contractions(block, starts, false) & certain(block);
}

IM_ALWAYS_INLINE uint64_t number_starts(const im_block *block, size_t most_digits)
{
    uint64_t number = block->number;
    if (most_digits == 1) {
        return number & ~block->inner;
    }
    uint64_t starts = 0;
    uint64_t group = run_starts(number);
    do {
        starts |= group;
        group = next_characters(block, group) & number;
        group = next_characters(block, group) & number;
        group = next_characters(block, group) & number;
    } while (group);
    return starts;
}

/* What cl100k and o200k share. `word` are the bytes of words, and `trailing` those that may follow
 * signs once a line end has. */
IM_ALWAYS_INLINE uint64_t line_rule_starts(const im_block *block, uint64_t word, uint64_t trailing,
                                           size_t most_digits)
{
    uint64_t sign = ~(word | block->number | block->space);
    uint64_t line_end = block->space & block->trails;
    uint64_t level = block->space & ~line_end;
    uint64_t taken = spread(line_end & sign << 1, trailing);
    uint64_t signs = run_starts(sign & ~taken) & ~((block->space & block->leads) << 1);
    uint64_t words = run_starts(word) & ~(level << 1) & ~next_characters(block, signs);
    uint64_t indents = level & line_end << 1;
    uint64_t spaces = run_starts(block->space & ~taken)
                    | (indents & ~runs_ending_in(indents, level, line_end))
                    | first_bytes(block, level & ~(block->space >> 1));
    return signs | words | spaces | number_starts(block, most_digits);
}

IM_ALWAYS_INLINE uint64_t cl100k_starts(const im_block *block, size_t most_digits)
{
    uint64_t line_end = block->space & block->trails;
    uint64_t starts = line_rule_starts(block, block->letter, line_end, most_digits);
    return cut_contractions(block, starts, true) & certain(block);
}

/* Where o200k cuts within a run of letters and marks. */
IM_ALWAYS_INLINE uint64_t case_starts(const im_block *block)
{
    uint64_t capital = block->upper & ~block->lower;
    uint64_t after_small = spread(block->lower & ~block->upper, block->lower) << 1;
    uint64_t after_caseless = capital & block->lower << 1 & ~after_small;
    return (capital & after_small)
         | runs_ending_in(after_caseless, capital, ~(block->upper | block->lower));
}

/* Joins contractions to their words, and gives up at one that runs on into more. */
IM_ALWAYS_INLINE uint64_t join_contractions(const im_block *block, uint64_t word, uint64_t starts)
{
    uint64_t apostrophes = block->leads & ~block->space;
    for (uint64_t left = apostrophes & word << 1; left; left &= left - 1) {
        size_t size = contraction_at(block, left, true);
        uint64_t apostrophe = left & -left;
        uint64_t after = apostrophe << size;
        if (size && (after & (word | apostrophes))) {
            return starts & (apostrophe - 1);
        }
        starts &= ~(after - apostrophe);
    }
    return starts;
}

IM_ALWAYS_INLINE uint64_t o200k_starts(const im_block *block)
{
    uint64_t word = block->upper | block->lower;
    uint64_t sign = ~(word | block->number | block->space);
    /* A mark is a sign too, and after one it may be either. */
    uint64_t awkward = word & ~block->letter & sign << 1;
    uint64_t starts = line_rule_starts(block, word, block->trails, 3) | case_starts(block);
    return join_contractions(block, word, starts) & certain(block) & below_lowest(awkward);
}
