/* Hardly a branch here depends on the text. A piece's key is made, and its bucket fetched, some way
 * ahead of the lookup; a ring holds them in between. */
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

/* With AVX-512 pieces go in groups, and each quarter of a register has one. */
enum {
    GROUP = 16,
    RING = IM_LOOK_AHEAD / GROUP,
};

typedef struct {
    __m512i keys[GROUP / 4];
    const im_bucket *buckets[GROUP / 8][4][2]; /* those of two registers, by quarter */
} prepared_group;

IM_AVX512 static inline __m512i four_texts(const uint8_t *text, const uint32_t *starts)
{
    __m512i four = _mm512_castsi128_si512(_mm_loadu_si128((const void *)(text + starts[0])));
    four = _mm512_inserti32x4(four, _mm_loadu_si128((const void *)(text + starts[1])), 1);
    four = _mm512_inserti32x4(four, _mm_loadu_si128((const void *)(text + starts[2])), 2);
    return _mm512_inserti32x4(four, _mm_loadu_si128((const void *)(text + starts[3])), 3);
}

/* Marks the bytes of each key that lie past its piece. A long piece has all of them, which makes
 * the key of an empty entry, whose tag defers it. */
IM_AVX512 static inline void find_fills(im_piece_list list, size_t first, __mmask64 *fills)
{
    const __m512i ones = _mm512_set1_epi8(-1);
    __m512i sizes = _mm512_sub_epi32(_mm512_loadu_si512(list.ends + first),
                                     _mm512_loadu_si512(list.starts + first));
    __mmask16 is_short = _mm512_cmple_epu32_mask(sizes, _mm512_set1_epi32(IM_PIECE_KEY_BYTES));
    _mm256_storeu_si256((void *)fills,
                        _mm512_cvtepi32_epi16(_mm512_mask_sllv_epi32(ones, is_short, ones, sizes)));
}

IM_AVX512 static inline void make_keys(im_piece_list list, size_t first, const __mmask64 *fills,
                                       prepared_group *group)
{
#pragma GCC unroll 4
    for (size_t i = 0; i < GROUP / 4; i++) {
        group->keys[i] = _mm512_mask_mov_epi8(four_texts(list.text, list.starts + first + 4 * i),
                                              fills[i], _mm512_set1_epi8(-1));
    }
}

IM_AVX512 static inline void find_buckets(im_piece_table table, prepared_group *group)
{
    __m512i factors = _mm512_broadcast_i32x4((__m128i)(im_piece_key){IM_KEY_FACTORS});
#pragma GCC unroll 2
    for (size_t i = 0; i < GROUP / 8; i++) {
        __m512i a = _mm512_mullo_epi64(group->keys[2 * i], factors);
        __m512i b = _mm512_mullo_epi64(group->keys[2 * i + 1], factors);
        __m512i hashes = _mm512_add_epi64(_mm512_unpacklo_epi64(a, b), _mm512_unpackhi_epi64(a, b));
        __m512i offsets =
            _mm512_slli_epi64(_mm512_srlv_epi64(hashes, _mm512_set1_epi64(table.shift)), 6);
        _mm512_store_si512(group->buckets[i],
                           _mm512_add_epi64(offsets, _mm512_set1_epi64((intptr_t)table.buckets)));
    }
}

static inline const im_bucket *bucket_of(const prepared_group *group, size_t four, size_t quarter)
{
    return group->buckets[four / 2][quarter][four % 2];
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
IM_AVX512 static inline __m512i find_four_values(const prepared_group *group, size_t four)
{
    enum {
        FIRSTS = 0x88,
        SECONDS = 0xDD
    };
    const im_bucket *at[] = {bucket_of(group, four, 0), bucket_of(group, four, 1),
                             bucket_of(group, four, 2), bucket_of(group, four, 3)};
    __m512i low = side_by_side(at[0]->keys, at[1]->keys);
    __m512i high = side_by_side(at[2]->keys, at[3]->keys);
    __mmask8 first = equal_quarters(_mm512_shuffle_i64x2(low, high, FIRSTS), group->keys[four]);
    __mmask8 second = equal_quarters(_mm512_shuffle_i64x2(low, high, SECONDS), group->keys[four]);
    low = side_by_side(at[0]->values, at[1]->values);
    high = side_by_side(at[2]->values, at[3]->values);
    __m512i values = _mm512_mask_shuffle_i64x2(_mm512_set1_epi8(-1), second, low, high, SECONDS);
    return _mm512_mask_shuffle_i64x2(values, first, low, high, FIRSTS);
}

/* Writes a group's ids while it fetches a later one's buckets. Returns four bits for each piece, of
 * which as many are set as it gave ids. */
IM_AVX512 static inline uint64_t look_up_group(const prepared_group *group,
                                               const prepared_group *later, uint32_t **ids)
{
    /* As signed numbers, the tags that defer a piece are below all of these. */
    const __m512i least_tags = _mm512_slli_epi32(_mm512_set4_epi32(4, 3, 2, 1), IM_TAG_SHIFT);
    uint64_t given = 0;
#pragma GCC unroll 4
    for (size_t four = 0; four < GROUP / 4; four++) {
#pragma GCC unroll 4
        for (size_t quarter = 0; quarter < 4; quarter++) {
            __builtin_prefetch(bucket_of(later, four, quarter));
        }
        __m512i values = find_four_values(group, four);
        __mmask16 is_id =
            _mm512_cmpge_epi32_mask(_mm512_shuffle_epi32(values, _MM_PERM_DDDD), least_tags);
        _mm512_storeu_si512(*ids, _mm512_mask_compress_epi32(values, is_id, values));
        *ids += __builtin_popcountll(is_id);
        given |= (uint64_t)is_id << 16 * four;
    }
    return given;
}

/* Defers each piece that gave no id. */
IM_AVX512 static inline progress mark_deferred(const uint64_t *given, size_t groups,
                                               uint32_t *marks)
{
    progress p = {0};
    for (size_t i = 0; i < groups; i++) {
        uint64_t left = ~given[i] & 0x1111111111111111U;
        uint32_t *out = marks + p.deferred;
        p.deferred += (size_t)__builtin_popcountll(left);
        do {
#pragma GCC unroll 3
            for (int n = 0; n < 3; n++, left &= left - 1) {
                uint32_t bit = (uint32_t)_tzcnt_u64(left);
                *out++ = p.mark + ((uint32_t)__builtin_popcountll(_bzhi_u64(given[i], bit)) << 16)
                       + bit / 4;
            }
        } while (left);
        p.mark += ((uint32_t)__builtin_popcountll(given[i]) << 16) + GROUP;
    }
    return p;
}

/* Leaves less than a group. Each step has a turn to itself, since a long chain of instructions that
 * wait for each other would fill the processor's queue. */
IM_AVX512 static progress look_up_by_groups(im_piece_table table, im_piece_list list,
                                            im_lookup *result)
{
    prepared_group ring[2 * RING];
    __mmask64 fills[IM_PIECE_BATCH / 4];
    uint64_t given[IM_PIECE_BATCH / GROUP];
    uint32_t *ids = result->ids;
    size_t groups = list.count / GROUP;
    for (size_t i = 0; i < groups; i++) {
        find_fills(list, GROUP * i, fills + 4 * i);
    }
    for (size_t i = 0; groups && i < groups + RING; i++) {
        if (i < groups) {
            make_keys(list, GROUP * i, fills + 4 * i, &ring[i % IM_COUNT(ring)]);
        }
        if (i - 1 < groups) {
            find_buckets(table, &ring[(i - 1) % IM_COUNT(ring)]);
        }
        if (i >= RING) {
            const prepared_group *later = &ring[IM_MIN(i - 2, groups - 1) % IM_COUNT(ring)];
            given[i - RING] = look_up_group(&ring[(i - RING) % IM_COUNT(ring)], later, &ids);
        }
    }
    return mark_deferred(given, groups, result->marks);
}
#endif

void im_look_up(im_piece_table table, im_piece_list list, im_simd tier, im_lookup *result)
{
    switch (tier) {
#if defined(__x86_64__)
    case IM_SIMD_AVX512:
        look_up_avx2(table, list, look_up_by_groups(table, list, result), result);
        break;
    case IM_SIMD_AVX2: look_up_avx2(table, list, (progress){0}, result); break;
#endif
    default: look_up_singly(table, list, im_bucket_match, (progress){0}, result);
    }
}
