/* The table of the piece cache, and the loop that takes a batch of pieces through it. */
#pragma once

#include "base/simd.h"
#include "engine/tokenizer/subwords.h"

enum {
    IM_PIECE_BATCH = 8192,
    IM_PIECE_KEY_BYTES = 16, /* pieces up to this size are their own keys in the cache */
    IM_INLINE_IDS = 4,
    IM_TAG_SHIFT = 24,
    IM_TAG_SPILLED = 0x80,
    IM_TAG_PENDING = 0xC0,
    IM_LOOK_AHEAD = 64, /* how many pieces early a bucket is fetched */
};

/* Piece i is the text from starts[i] to ends[i]. They are UTF-8, in order, and never empty. */
typedef struct {
    const uint8_t *text;
    const uint32_t *starts, *ends;
    size_t count;
} im_piece_list;

static inline im_bytes im_piece_at(im_piece_list list, size_t i)
{
    return (im_bytes){list.text + list.starts[i], list.ends[i] - list.starts[i]};
}

/* A short piece, filled up with 0xFF, which UTF-8 never holds; so all ones is no piece. A long
 * piece's key is a hash and its size, and has a 0xFF before another byte. */
typedef uint64_t im_piece_key __attribute__((vector_size(IM_PIECE_KEY_BYTES)));

/* The top byte of the last word is a tag. Up to IM_INLINE_IDS, it counts the ids in the words.
 * Spilled: the words are where the ids start in the spill, their number, and where a long piece's
 * text starts. Pending: the first word is the piece's number among the batch's new ones. */
typedef uint32_t im_piece_value __attribute__((vector_size(16)));

/* One line of the processor's cache. The newer entry comes first. Empty is all ones. */
typedef struct {
    im_piece_key keys[2];
    im_piece_value values[2];
} im_bucket;

typedef struct {
    im_bucket *buckets;
    int shift;
} im_piece_table;

#define IM_KEY_FACTORS 0x9E3779B97F4A7C15U, 0xD6E8FEB86659FD93U

/* By size. The last, for any long piece, makes a key that is never stored. */
extern const im_piece_key im_key_fills[IM_PIECE_KEY_BYTES + 2];

/* Reads a whole key's bytes, however short the piece is. */
IM_ALWAYS_INLINE im_piece_key im_short_key(im_bytes piece)
{
    im_piece_key key;
    memcpy(&key, piece.data, sizeof key);
    return key | im_key_fills[IM_MIN(piece.size, sizeof key + 1)];
}

IM_ALWAYS_INLINE im_bucket *im_bucket_fetch(im_piece_table table, im_piece_key key)
{
    const uint64_t factors[] = {IM_KEY_FACTORS};
    im_bucket *bucket =
        table.buckets + ((key[0] * factors[0] + key[1] * factors[1]) >> table.shift);
    __builtin_prefetch(bucket);
    return bucket;
}

/* A bit for each half of the bucket's keys that equals the same half of this one. */
static inline unsigned im_bucket_match(const im_bucket *bucket, im_piece_key key)
{
    return (bucket->keys[0][0] == key[0]) | (bucket->keys[0][1] == key[1]) << 1
         | (bucket->keys[1][0] == key[0]) << 2 | (bucket->keys[1][1] == key[1]) << 3;
}

IM_ALWAYS_INLINE bool im_bucket_has(unsigned match)
{
    return 0xF888U >> match & 1;
}

/* The second value if both halves of its key match, and else the first. */
IM_ALWAYS_INLINE const im_piece_value *im_bucket_value(const im_bucket *bucket, unsigned match)
{
    return bucket->values + ((match + 4) >> 4 & 1);
}

IM_ALWAYS_INLINE uint32_t im_value_tag(const im_piece_value *value)
{
    return ((const uint8_t *)value)[sizeof *value - 1];
}

typedef struct {
    /* The ids of the pieces that have them in the table; some still have a tag on top. */
    uint32_t ids[IM_INLINE_IDS * IM_PIECE_BATCH + IM_SCRATCH_SLACK];
    /* For each other piece, and then for the end: its number, and above that how many of the ids
     * come before it. */
    uint32_t marks[IM_PIECE_BATCH + IM_SCRATCH_SLACK];
    size_t deferred;
} im_lookup;

_Static_assert(IM_INLINE_IDS *IM_PIECE_BATCH < 1 << 16, "a mark has 16 bits for either number");

/* The pieces may be overread. */
void im_look_up(im_piece_table table, im_piece_list list, im_simd tier, im_lookup *result);
