#include "engine/tokenizer/scan.h"

#include "engine/tokenizer/scan_rules.h"
#include "engine/tokenizer/tiers.h"
#include "engine/tokenizer/utf8.h"

#if defined(__aarch64__)
#include <arm_neon.h>
#endif

enum {
    BLOCK = 64,
    MARGIN = 4 /* characters and contractions may end this far beyond their block */
};

/* What each instruction set does in its own way, for one block. */
typedef struct {
    /* Writes the classes of the ASCII bytes, and returns the first bytes of other characters. */
    uint64_t (*classify)(const uint8_t *table, const uint8_t *text, uint8_t *classes);
    /* The bytes that have a bit set. */
    uint64_t (*plane)(const uint8_t *classes, int bit);
    /* Writes base plus the number of each set bit, and perhaps more, up to 64 in all. */
    void (*list)(uint64_t bits, uint32_t base, uint32_t *out);
} instructions;

/* `firsts` is room for a list of the characters beyond ASCII. */
IM_ALWAYS_INLINE void classify_window(const uint8_t *table, const uint8_t *text, size_t size,
                                      uint8_t *classes, uint32_t *firsts, instructions with)
{
    size_t count = 0;
    for (size_t at = 0; at < size; at += BLOCK) {
        uint64_t others = with.classify(table, text + at, classes + at);
        if (others) {
            with.list(others, (uint32_t)at, firsts + count);
            count += (size_t)__builtin_popcountll(others);
        }
    }
    for (size_t i = 0; i < count; i++) {
        size_t first = firsts[i];
        const uint8_t *next = text + first;
        uint16_t head = (uint16_t)(table[im_utf8_next(&next)] * 0x101 | IM_CLASS_INNER << 8);
        uint16_t tail = head | IM_CLASS_INNER;
        memcpy(classes + (next - text) - 2, &tail, sizeof tail);
        memcpy(classes + first, &head, sizeof head);
    }
}

IM_ALWAYS_INLINE uint64_t find_starts(const im_split_pattern *pattern, const uint8_t *text,
                                      const uint8_t *classes, instructions with)
{
    im_block block = {
        .letter = with.plane(classes, IM_CLASS_LETTER),
        .number = with.plane(classes, IM_CLASS_NUMBER),
        .space = with.plane(classes, IM_CLASS_SPACE),
        .leads = with.plane(classes, IM_CLASS_LEADS),
        .inner = with.plane(classes, IM_CLASS_INNER),
        .text = text,
    };
    if (pattern->words == IM_WORDS_GPT2) {
        return gpt2_starts(&block);
    }
    block.trails = with.plane(classes, IM_CLASS_TRAILS);
    if (pattern->words == IM_WORDS_CL100K) {
        return cl100k_starts(&block, pattern->most_digits);
    }
    block.upper = with.plane(classes, IM_CLASS_UPPER);
    block.lower = with.plane(classes, IM_CLASS_LOWER);
    return o200k_starts(&block);
}

static size_t match_one(const im_scanner *scanner, im_bytes text, size_t at)
{
    im_bytes rest = {text.data + at, text.size - at};
    return at + im_pattern_match(scanner->pattern, scanner->classes, rest);
}

IM_ALWAYS_INLINE void cut_by_pattern(const im_scanner *scanner, im_bytes text,
                                     const uint8_t *classes, size_t window, im_cuts *cuts,
                                     instructions with)
{
    uint32_t *ends = cuts->starts + 1;
    size_t at = 0;
    while (at + BLOCK <= window) {
        __builtin_prefetch(text.data + at + window, 0, 2);
        uint64_t starts = find_starts(scanner->pattern, text.data + at, classes + at, with) >> 1;
        if (starts) {
            with.list(starts, (uint32_t)at + 1, ends);
            ends += __builtin_popcountll(starts);
            at += BLOCK - (size_t)__builtin_clzll(starts);
        } else {
            at = match_one(scanner, text, at);
            *ends++ = (uint32_t)at;
        }
    }
    cuts->count = (size_t)(ends - cuts->starts - 1);
    cuts->used = at;
}

/* The class before the first is that of a dropped character. */
IM_ALWAYS_INLINE void cut_by_classes(const uint8_t *text, const uint8_t *classes, size_t window,
                                     im_cuts *cuts, instructions with)
{
    size_t started = 0;
    size_t ended = 0;
    for (size_t at = 0; at < window; at += BLOCK) {
        __builtin_prefetch(text + at + window, 0, 2);
        const uint8_t *here = classes + at;
        uint64_t kept = ~with.plane(here, IM_CUT_DROP);
        uint64_t kept_before = ~with.plane(here - 1, IM_CUT_DROP);
        uint64_t edges = (kept ^ kept_before) | with.plane(here, IM_CUT_BEFORE)
                       | (with.plane(here, IM_CUT_APART) ^ with.plane(here - 1, IM_CUT_APART))
                       | with.plane(here, IM_CUT_SINGLY) | with.plane(here - 1, IM_CUT_SINGLY);
        edges &= ~with.plane(here, IM_CLASS_INNER);
        with.list(edges & kept, (uint32_t)at, cuts->starts + started);
        with.list(edges & kept_before, (uint32_t)at, cuts->own_ends + ended);
        started += (size_t)__builtin_popcountll(edges & kept);
        ended += (size_t)__builtin_popcountll(edges & kept_before);
    }
    cuts->count = ended;
    cuts->used = started > ended ? cuts->starts[ended] : ended ? cuts->own_ends[ended - 1] : 0;
}

IM_ALWAYS_INLINE void scan_blocks(const im_scanner *scanner, im_bytes text, im_cuts *cuts,
                                  instructions with)
{
    _Alignas(BLOCK) uint8_t room[BLOCK + IM_SCAN_WINDOW + MARGIN];
    uint8_t *classes = room + BLOCK;
    size_t window = IM_MIN(IM_SCAN_WINDOW, (text.size - MARGIN) / BLOCK * BLOCK);
    classify_window(scanner->classes, text.data, window, classes, cuts->own_ends, with);
    if (scanner->pattern) {
        cut_by_pattern(scanner, text, classes, window, cuts, with);
    } else {
        classes[-1] = IM_CUT_DROP;
        cut_by_classes(text.data, classes, window, cuts, with);
    }
}

static inline uint64_t plane_portable(const uint8_t *classes, int bit)
{
    uint64_t plane = 0;
    for (int at = 0; at < BLOCK; at += 8) {
        uint64_t ones = im_load64(classes + at) >> __builtin_ctz(bit) & 0x0101010101010101U;
        plane |= ones * 0x0102040810204080U >> 56 << at;
    }
    return plane;
}

static inline uint64_t classify_portable(const uint8_t *table, const uint8_t *text,
                                         uint8_t *classes)
{
    for (int at = 0; at < BLOCK; at++) {
        classes[at] = table[text[at]];
    }
    return plane_portable(text, 0x80) & plane_portable(text, 0x40);
}

/* Eight at a time, since a loop that stops at the last bit is mispredicted. */
IM_ALWAYS_INLINE void list_portable(uint64_t bits, uint32_t base, uint32_t *out)
{
    do {
#pragma GCC unroll 8
        for (int i = 0; i < 8; i++, bits &= bits - 1) {
            *out++ = base + (uint32_t)__builtin_ctzll(bits | (uint64_t)1 << 63);
        }
    } while (bits);
}

static void scan_portable(const im_scanner *scanner, im_bytes text, im_cuts *cuts)
{
    scan_blocks(scanner, text, cuts,
                (instructions){classify_portable, plane_portable, list_portable});
}

#if defined(__x86_64__)
IM_AVX2 static inline uint64_t plane_avx2(const uint8_t *classes, int bit)
{
    int shift = 7 - __builtin_ctz(bit);
    __m256i low = _mm256_slli_epi16(_mm256_loadu_si256((const __m256i *)classes), shift);
    __m256i high = _mm256_slli_epi16(_mm256_loadu_si256((const __m256i *)classes + 1), shift);
    return (uint32_t)_mm256_movemask_epi8(low) | (uint64_t)_mm256_movemask_epi8(high) << 32;
}

/* A shuffle looks up one row of sixteen, and yields zero where the top bit is set. */
IM_AVX2 static inline uint64_t classify_avx2(const uint8_t *table, const uint8_t *text,
                                             uint8_t *classes)
{
    for (int at = 0; at < BLOCK; at += 32) {
        __m256i bytes = _mm256_loadu_si256((const __m256i *)(text + at));
        __m256i found = _mm256_setzero_si256();
#pragma GCC unroll 8
        for (int row = 0; row < 128; row += 16) {
            __m256i entries = _mm256_broadcastsi128_si256(_mm_loadu_si128((void *)(table + row)));
            __m256i index = _mm256_adds_epu8(_mm256_xor_si256(bytes, _mm256_set1_epi8((char)row)),
                                             _mm256_set1_epi8(0x70));
            found = _mm256_or_si256(found, _mm256_shuffle_epi8(entries, index));
        }
        _mm256_store_si256((__m256i *)(classes + at), found);
    }
    return plane_avx2(text, 0x80) & plane_avx2(text, 0x40);
}

IM_AVX2 static void scan_avx2(const im_scanner *scanner, im_bytes text, im_cuts *cuts)
{
    scan_blocks(scanner, text, cuts, (instructions){classify_avx2, plane_avx2, list_portable});
}

IM_AVX512 static inline uint64_t plane_avx512(const uint8_t *classes, int bit)
{
    return _mm512_test_epi8_mask(_mm512_loadu_si512(classes), _mm512_set1_epi8((char)bit));
}

IM_AVX512 static inline uint64_t classify_avx512(const uint8_t *table, const uint8_t *text,
                                                 uint8_t *classes)
{
    __m512i bytes = _mm512_loadu_si512(text);
    __m512i found = _mm512_setzero_si512();
#pragma GCC unroll 8
    for (int row = 0; row < 128; row += 16) {
        __m512i entries = _mm512_broadcast_i32x4(_mm_loadu_si128((void *)(table + row)));
        __mmask64 here_or_later = _mm512_cmpge_epi8_mask(bytes, _mm512_set1_epi8((char)row));
        found = _mm512_mask_shuffle_epi8(found, here_or_later, entries, bytes);
    }
    _mm512_store_si512(classes, found);
    return _mm512_cmpge_epu8_mask(bytes, _mm512_set1_epi8((char)0xC0));
}

IM_AVX512 static inline void list_avx512(uint64_t bits, uint32_t base, uint32_t *out)
{
    __m512i places = _mm512_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
    places = _mm512_add_epi32(places, _mm512_set1_epi32((int)base));
#pragma GCC unroll 4
    for (int part = 0; part < 4; part++, bits >>= 16) {
        _mm512_storeu_si512(out, _mm512_mask_compress_epi32(places, (__mmask16)bits, places));
        out += __builtin_popcount((uint16_t)bits);
        places = _mm512_add_epi32(places, _mm512_set1_epi32(16));
    }
}

IM_AVX512 static void scan_avx512(const im_scanner *scanner, im_bytes text, im_cuts *cuts)
{
    scan_blocks(scanner, text, cuts, (instructions){classify_avx512, plane_avx512, list_avx512});
}
#elif defined(__aarch64__)
/* Loaded four ways apart, neighbours share a lane, where inserting shifts make a nibble of them. */
static inline uint64_t plane_neon(const uint8_t *classes, int bit)
{
    uint8x16x4_t ways = vld4q_u8(classes);
    uint8x16_t wanted = vdupq_n_u8((uint8_t)bit);
    uint8x16_t low = vsriq_n_u8(vtstq_u8(ways.val[1], wanted), vtstq_u8(ways.val[0], wanted), 1);
    uint8x16_t high = vsriq_n_u8(vtstq_u8(ways.val[3], wanted), vtstq_u8(ways.val[2], wanted), 1);
    uint8x16_t nibbles = vsriq_n_u8(high, low, 2);
    uint16x8_t twice = vreinterpretq_u16_u8(vsriq_n_u8(nibbles, nibbles, 4));
    return vget_lane_u64(vreinterpret_u64_u8(vshrn_n_u16(twice, 4)), 0);
}

/* A lookup takes 64 entries, and leaves alone the lanes whose index lies beyond them. */
static inline uint64_t classify_neon(const uint8_t *table, const uint8_t *text, uint8_t *classes)
{
    uint8x16x4_t low = vld1q_u8_x4(table);
    uint8x16x4_t high = vld1q_u8_x4(table + 64);
    uint8x16_t greatest = vdupq_n_u8(0);
#pragma GCC unroll 4
    for (int at = 0; at < BLOCK; at += 16) {
        uint8x16_t bytes = vld1q_u8(text + at);
        vst1q_u8(classes + at,
                 vqtbx4q_u8(vqtbl4q_u8(low, bytes), high, vsubq_u8(bytes, vdupq_n_u8(64))));
        greatest = vmaxq_u8(greatest, bytes);
    }
    return vmaxvq_u8(greatest) < 0xC0 ? 0 : plane_neon(text, 0x80) & plane_neon(text, 0x40);
}

static void scan_neon(const im_scanner *scanner, im_bytes text, im_cuts *cuts)
{
    scan_blocks(scanner, text, cuts, (instructions){classify_neon, plane_neon, list_portable});
}
#endif

static void scan_by_tier(const im_scanner *scanner, im_bytes text, im_cuts *cuts)
{
    switch (scanner->tier) {
#if defined(__x86_64__)
    case IM_SIMD_AVX512: scan_avx512(scanner, text, cuts); break;
    case IM_SIMD_AVX2: scan_avx2(scanner, text, cuts); break;
#elif defined(__aarch64__)
    case IM_SIMD_NEON: scan_neon(scanner, text, cuts); break;
#endif
    default: scan_portable(scanner, text, cuts); break;
    }
}

static void cut_one_run(const uint8_t *classes, im_bytes text, im_cuts *cuts)
{
    const uint8_t *at = text.data + cuts->used;
    int class = classes[im_utf8_next(&at)] & ~IM_CUT_BEFORE;
    for (const uint8_t *next = at; !(class & IM_CUT_SINGLY) && at < text.data + text.size;
         at = next) {
        if (classes[im_utf8_next(&next)] != class) {
            break;
        }
    }
    cuts->starts[cuts->count] = (uint32_t)cuts->used;
    cuts->used = (size_t)(at - text.data);
    cuts->own_ends[cuts->count] = (uint32_t)cuts->used;
    cuts->count += !(class & IM_CUT_DROP);
}

void im_scan(const im_scanner *scanner, im_bytes text, im_cuts *cuts)
{
    cuts->count = 0;
    cuts->used = 0;
    cuts->starts[0] = 0;
    cuts->ends = scanner->pattern ? cuts->starts + 1 : cuts->own_ends;
    if (text.size >= BLOCK + MARGIN) {
        scan_by_tier(scanner, text, cuts);
    }
    /* What blocks cannot do: the end of the text, and a run that fills the window. */
    while (cuts->used == 0 || (text.size <= IM_SCAN_WINDOW && cuts->used < text.size)) {
        if (scanner->pattern) {
            cuts->used = match_one(scanner, text, cuts->used);
            cuts->starts[++cuts->count] = (uint32_t)cuts->used;
        } else {
            cut_one_run(scanner->classes, text, cuts);
        }
    }
}
