/* UTF-8 for the hot loops. Text is checked once, on entry, and trusted from then on. */
#pragma once

#include "engine/tokenizer/scratch.h"

bool im_utf8_valid(im_bytes text);
/* Adds the text with U+FFFD for each maximal ill-formed part, as Python's errors="replace" does. */
void im_utf8_repair(im_bytes text, im_scratch *out);

/* Reads one character and steps over it. */
IM_ALWAYS_INLINE uint32_t im_utf8_next(const uint8_t **cursor)
{
    const uint8_t *at = *cursor;
    uint32_t lead = at[0];
    if (lead < 0x80) {
        *cursor = at + 1;
        return lead;
    }
    if (lead < 0xE0) {
        *cursor = at + 2;
        return (lead << 6) + at[1] - 0x3080;
    }
    if (lead < 0xF0) {
        *cursor = at + 3;
        return (lead << 12) + ((uint32_t)at[1] << 6) + at[2] - 0xE2080;
    }
    *cursor = at + 4;
    return (lead << 18) + ((uint32_t)at[1] << 12) + ((uint32_t)at[2] << 6) + at[3] - 0x3C82080;
}

static inline uint32_t im_utf8_peek(const uint8_t *at)
{
    return im_utf8_next(&at);
}

static inline bool im_utf8_continues(uint8_t byte)
{
    return (byte & 0xC0) == 0x80;
}

/* Where the character before this one starts. */
static inline const uint8_t *im_utf8_back(const uint8_t *at)
{
    do {
        at--;
    } while (im_utf8_continues(*at));
    return at;
}

/* Writes up to four bytes, and returns the address after them. */
static inline uint8_t *im_utf8_put(uint8_t *out, uint32_t code)
{
    if (code < 0x80) {
        *out = (uint8_t)code;
        return out + 1;
    }
    int more = code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
    *out++ = (uint8_t)(0xFF80U >> more | code >> 6 * more);
    while (more--) {
        *out++ = (uint8_t)(0x80 | (code >> 6 * more & 0x3F));
    }
    return out;
}

/* Sixteen bytes at once, on any processor. A comparison yields 0xFF in the lanes where it holds. */
typedef uint8_t im_lanes __attribute__((vector_size(16)));

static inline im_lanes im_lanes_load(const uint8_t *at)
{
    im_lanes lanes;
    memcpy(&lanes, at, sizeof lanes);
    return lanes;
}

/* The first lane whose top bit is set, or 16. */
static inline size_t im_lanes_first(im_lanes lanes)
{
    uint64_t halves[2];
    memcpy(halves, &lanes, sizeof halves);
    uint64_t low = halves[0] & 0x8080808080808080U;
    uint64_t high = halves[1] & 0x8080808080808080U;
    if (!(low | high)) {
        return 16;
    }
    return (size_t)__builtin_ctzll(low ? low : high) / 8 + (low ? 0 : 8);
}
