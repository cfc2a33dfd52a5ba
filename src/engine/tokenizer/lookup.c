/* No branch here depends on the text. A piece's key is made, and its bucket fetched, some way ahead
 * of the lookup; a ring holds them in between. */
#include "engine/tokenizer/lookup.h"

#include "engine/tokenizer/tiers.h"

#define ABOVE(size) ((size) >= 8 ? 0 : (size) <= 0 ? UINT64_MAX : UINT64_MAX << 8 * ((size) & 7))
#define FILL(size) {ABOVE(size), ABOVE((size) - 8)}
#define FOUR_FILLS(size) FILL(size), FILL((size) + 1), FILL((size) + 2), FILL((size) + 3)
const im_piece_key im_key_fills[] = {
    FOUR_FILLS(0),  FOUR_FILLS(4), FOUR_FILLS(8),
    FOUR_FILLS(12), {0, 0},        {UINT64_MAX, UINT64_MAX >> 8},
};

typedef struct {
    uint32_t mark; /* that of the next piece */
    size_t deferred;
} progress;

typedef struct {
    im_piece_key key;
    const im_bucket *bucket;
} prepared;

typedef unsigned matcher(const im_bucket *bucket, im_piece_key key);

IM_ALWAYS_INLINE prepared prepare(im_piece_table table, im_piece_list list, size_t i)
{
    im_piece_key key = im_short_key(im_piece_at(list, i));
    return (prepared){key, im_bucket_fetch(table, key)};
}

IM_ALWAYS_INLINE void look_up(const prepared *piece, matcher *match, progress *p, im_lookup *result)
{
    unsigned matched = match(piece->bucket, piece->key);
    const im_piece_value *value = im_bucket_value(piece->bucket, matched);
    /* The top bit now says that the ids are at hand, and the lowest three count them. */
    uint32_t tag = (im_value_tag(value) ^ 0x80) & -(uint32_t)im_bucket_has(matched);
    memcpy(result->ids + (p->mark >> 16), value, sizeof *value);
    result->marks[p->deferred] = p->mark;
    p->deferred += tag < 0x80;
    p->mark += (tag % 8 << 16) + 1;
}

/* Goes on to the end of the list. */
IM_ALWAYS_INLINE void look_up_singly(im_piece_table table, im_piece_list list, matcher *match,
                                     progress p, im_lookup *result)
{
    prepared ring[IM_LOOK_AHEAD];
    size_t i = p.mark & 0xFFFF;
    for (size_t early = i; early < IM_MIN(list.count, i + IM_LOOK_AHEAD); early++) {
        ring[early % IM_LOOK_AHEAD] = prepare(table, list, early);
    }
    for (; i + IM_LOOK_AHEAD < list.count; i++) {
        look_up(&ring[i % IM_LOOK_AHEAD], match, &p, result);
        ring[i % IM_LOOK_AHEAD] = prepare(table, list, i + IM_LOOK_AHEAD);
    }
    for (; i < list.count; i++) {
        look_up(&ring[i % IM_LOOK_AHEAD], match, &p, result);
    }
    result->marks[p.deferred] = p.mark;
    result->deferred = p.deferred;
}

#if defined(__x86_64__)
IM_AVX2 static inline unsigned match_avx2(const im_bucket *bucket, im_piece_key key)
{
    __m256i twice = _mm256_broadcastsi128_si256((__m128i)key);
    __m256i equal = _mm256_cmpeq_epi64(twice, *(const __m256i *)bucket->keys);
    return (unsigned)_mm256_movemask_pd(_mm256_castsi256_pd(equal));
}

IM_AVX2 static void look_up_avx2(im_piece_table table, im_piece_list list, progress p,
                                 im_lookup *result)
{
    look_up_singly(table, list, match_avx2, p, result);
}

/* With AVX-512 each quarter of a register has a piece. */
typedef struct {
    __m512i keys;
    const im_bucket *buckets[4][2]; /* each twice */
} prepared_four;

#define QUARTER_NUMBERS _mm512_setr_epi32(0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 2, 2, 3, 3, 3, 3)

/* A long piece gets the key of an empty entry, whose tag defers it. */
IM_AVX512 static inline __m512i make_four_keys(im_piece_list list, size_t i)
{
    const uint32_t *starts = list.starts + i;
    __m512i text = _mm512_castsi128_si512(_mm_loadu_si128((const void *)(list.text + starts[0])));
    text = _mm512_inserti32x4(text, _mm_loadu_si128((const void *)(list.text + starts[1])), 1);
    text = _mm512_inserti32x4(text, _mm_loadu_si128((const void *)(list.text + starts[2])), 2);
    text = _mm512_inserti32x4(text, _mm_loadu_si128((const void *)(list.text + starts[3])), 3);
    __m128i four_sizes = _mm_sub_epi32(_mm_loadu_si128((const void *)(list.ends + i)),
                                       _mm_loadu_si128((const void *)starts));
    __mmask8 is_short = _mm_cmple_epu32_mask(four_sizes, _mm_set1_epi32(IM_PIECE_KEY_BYTES));
    __m512i sizes = _mm512_permutexvar_epi32(
        QUARTER_NUMBERS, _mm512_castsi128_si512(_mm_maskz_mov_epi32(is_short, four_sizes)));
    __m512i places = _mm512_set4_epi32(0x0F0E0D0C, 0x0B0A0908, 0x07060504, 0x03020100);
    __mmask64 past =
        _mm512_cmpge_epu8_mask(places, _mm512_shuffle_epi8(sizes, _mm512_setzero_si512()));
    return _mm512_mask_mov_epi8(text, past, _mm512_set1_epi8(-1));
}

IM_AVX512 static inline void prepare_four(im_piece_table table, im_piece_list list, size_t i,
                                          prepared_four *four)
{
    four->keys = make_four_keys(list, i);
    __m512i factors = _mm512_broadcast_i32x4((__m128i)(im_piece_key){IM_KEY_FACTORS});
    __m512i halves = _mm512_mullo_epi64(four->keys, factors);
    __m512i hashes = _mm512_add_epi64(halves, _mm512_shuffle_epi32(halves, _MM_PERM_BADC));
    __m512i offsets =
        _mm512_slli_epi64(_mm512_srlv_epi64(hashes, _mm512_set1_epi64(table.shift)), 6);
    _mm512_store_si512(four->buckets,
                       _mm512_add_epi64(offsets, _mm512_set1_epi64((intptr_t)table.buckets)));
#pragma GCC unroll 4
    for (size_t piece = 0; piece < 4; piece++) {
        __builtin_prefetch(four->buckets[piece][0]);
    }
}

IM_AVX512 static inline __m512i side_by_side(const void *low, const void *high)
{
    return _mm512_inserti64x4(_mm512_castsi256_si512(_mm256_load_si256(low)),
                              _mm256_load_si256(high), 1);
}

IM_AVX512 static inline __mmask8 equal_quarters(__m512i a, __m512i b)
{
    __m512i difference = _mm512_xor_si512(a, b);
    difference = _mm512_or_si512(difference, _mm512_shuffle_epi32(difference, _MM_PERM_BADC));
    return _mm512_testn_epi64_mask(difference, difference);
}

/* All ones for a piece that its bucket lacks. */
IM_AVX512 static inline __m512i find_four_values(const prepared_four *four)
{
    enum {
        FIRSTS = 0x88,
        SECONDS = 0xDD
    };
    const im_bucket *const(*at)[2] = four->buckets;
    __m512i low = side_by_side(at[0][0]->keys, at[1][0]->keys);
    __m512i high = side_by_side(at[2][0]->keys, at[3][0]->keys);
    __mmask8 first = equal_quarters(_mm512_shuffle_i64x2(low, high, FIRSTS), four->keys);
    __mmask8 second = equal_quarters(_mm512_shuffle_i64x2(low, high, SECONDS), four->keys);
    low = side_by_side(at[0][0]->values, at[1][0]->values);
    high = side_by_side(at[2][0]->values, at[3][0]->values);
    __m512i values = _mm512_mask_shuffle_i64x2(_mm512_set1_epi8(-1), second, low, high, SECONDS);
    return _mm512_mask_shuffle_i64x2(values, first, low, high, FIRSTS);
}

IM_AVX512 static inline void look_up_four(const prepared_four *four, progress *p, im_lookup *result)
{
    const __m512i zero = _mm512_setzero_si512();
    __m512i values = find_four_values(four);
    __m512i tags = _mm512_srli_epi32(_mm512_shuffle_epi32(values, _MM_PERM_DDDD), IM_TAG_SHIFT);
    __mmask16 at_hand = _mm512_cmple_epu32_mask(tags, _mm512_set1_epi32(IM_INLINE_IDS));
    __mmask16 is_id = _mm512_mask_cmplt_epu32_mask(at_hand, _mm512_set4_epi32(3, 2, 1, 0), tags);
    _mm512_storeu_si512(result->ids + (p->mark >> 16),
                        _mm512_mask_compress_epi32(values, is_id, values));

    /* A deferred piece has no ids, so the sum up to it is that before it. */
    __m512i sums = _mm512_maskz_slli_epi32(at_hand, tags, 16);
    sums = _mm512_add_epi32(sums, _mm512_alignr_epi32(sums, zero, 12));
    sums = _mm512_add_epi32(sums, _mm512_alignr_epi32(sums, zero, 8));
    __m512i marks =
        _mm512_add_epi32(_mm512_add_epi32(sums, QUARTER_NUMBERS), _mm512_set1_epi32((int)p->mark));
    __mmask16 deferred = ~at_hand & 0x1111;
    marks = _mm512_mask_compress_epi32(marks, deferred, marks);
    _mm_storeu_si128((void *)(result->marks + p->deferred), _mm512_castsi512_si128(marks));
    p->deferred += (size_t)__builtin_popcount(deferred);
    p->mark += ((uint32_t)__builtin_popcount(is_id) << 16) + 4;
}

/* Leaves up to three pieces. */
IM_AVX512 static progress look_up_by_fours(im_piece_table table, im_piece_list list,
                                           im_lookup *result)
{
    enum {
        AHEAD = IM_LOOK_AHEAD / 4
    };
    prepared_four ring[AHEAD];
    progress p = {0};
    size_t fours = list.count / 4;
    for (size_t i = 0; i < fours + AHEAD; i++) {
        if (i >= AHEAD) {
            look_up_four(&ring[i % AHEAD], &p, result);
        }
        if (i < fours) {
            prepare_four(table, list, 4 * i, &ring[i % AHEAD]);
        }
    }
    return p;
}
#endif

void im_look_up(im_piece_table table, im_piece_list list, im_simd tier, im_lookup *result)
{
    switch (tier) {
#if defined(__x86_64__)
    case IM_SIMD_AVX512:
        look_up_avx2(table, list, look_up_by_fours(table, list, result), result);
        break;
    case IM_SIMD_AVX2: look_up_avx2(table, list, (progress){0}, result); break;
#endif
    default: look_up_singly(table, list, im_bucket_match, (progress){0}, result);
    }
}
