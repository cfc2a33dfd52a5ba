/* Each merge of a piece waits for a lookup that probably misses the processor's caches. So many
 * pieces are merged side by side, one step each in a round, and their waits overlap. */
#include "engine/tokenizer/bpe.h"

#include "engine/tokenizer/bpe_long.h"

enum {
    CELL_BITS = 32 - IM_ID_BITS,
    CELLS = 1 << CELL_BITS,
    ROW = 16, /* a piece takes whole rows, which end with at least one cell that is no symbol */
    MOST_ROWS = 24, /* for a longer piece a heap is faster than searching its rows */
    MOST_PIECES = CELLS / ROW,
};
#define NO_MERGE ((uint32_t)IM_NO_ID << CELL_BITS)

typedef struct {
    uint32_t id;
    uint16_t before, after;
} symbol;

typedef struct {
    uint16_t first_cell, rows;
} extent;

typedef struct {
    const im_pair_line *line;
    uint64_t pair; /* with the cell of its left symbol in place of a rank */
} question;

struct im_bpe_work {
    /* The rank of a symbol and the next one, above the symbol's cell; the least is merged first. */
    _Alignas(64) uint32_t merges[CELLS];
    symbol symbols[CELLS];
    extent pieces[MOST_PIECES];
    extent unfinished[MOST_PIECES];
    uint32_t chosen[MOST_PIECES];
    question questions[2 * MOST_PIECES];
    uint8_t kept_bytes[MOST_ROWS * ROW];
    im_scratch long_work;
};

static inline uint32_t least_portable(const uint32_t *cells, size_t rows)
{
    uint32_t least = UINT32_MAX;
    for (size_t i = 0; i < rows * ROW; i++) {
        least = IM_MIN(least, cells[i]);
    }
    return least;
}

/* What each instruction set does in its own way. */
typedef struct {
    uint32_t (*least)(const uint32_t *cells, size_t rows);
    uint32_t (*rank)(const im_pair_line *line, uint64_t pair);
} instructions;

/* Finds the next merge of each piece, and returns how many have one. */
IM_ALWAYS_INLINE size_t choose(struct im_bpe_work *work, size_t count, instructions with)
{
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        extent piece = work->unfinished[i];
        uint32_t merge = with.least(work->merges + piece.first_cell, piece.rows);
        work->unfinished[kept] = piece;
        work->chosen[kept] = merge;
        kept += merge < NO_MERGE;
    }
    return kept;
}

/* Writes a question, and returns where the next goes; it is void at either end of a piece. */
IM_ALWAYS_INLINE question *ask(const im_pairs *pairs, uint64_t pair, uint32_t cell, bool is_pair,
                               question *out)
{
    *out = (question){im_pairs_line(pairs, pair & -(uint64_t)is_pair), pair | cell};
    __builtin_prefetch(out->line);
    return out + is_pair;
}

IM_ALWAYS_INLINE question *merge_at(const im_bpe *bpe, const im_pairs *pairs, uint32_t merge,
                                    question *out)
{
    struct im_bpe_work *work = bpe->work;
    symbol *symbols = work->symbols;
    uint32_t cell = merge % CELLS;
    uint32_t id = im_bpe_merged_id(bpe, merge >> CELL_BITS);
    uint32_t before = symbols[cell].before;
    uint32_t absorbed = symbols[cell].after;
    uint32_t after = symbols[absorbed].after;
    uint32_t left = symbols[before].id;
    uint32_t right = symbols[after].id;
    symbols[cell].id = id;
    symbols[cell].after = (uint16_t)after;
    symbols[after].before = (uint16_t)cell;
    work->merges[absorbed] = NO_MERGE;
    work->merges[cell] = NO_MERGE;
    out = ask(pairs, im_pair(left, id), before, left != IM_NO_ID, out);
    return ask(pairs, im_pair(id, right), cell, right != IM_NO_ID, out);
}

IM_ALWAYS_INLINE void answer(const im_bpe *bpe, question q, instructions with)
{
    uint32_t cell = q.pair % CELLS;
    uint32_t rank = with.rank(q.line, q.pair - cell);
    if (__builtin_expect(im_pair_line_is_full(q.line) & (rank == IM_NO_ID), 0)) {
        rank = im_pairs_rank(&bpe->pairs, q.pair - cell);
    }
    bpe->work->merges[cell] = rank << CELL_BITS | cell;
}

IM_ALWAYS_INLINE void run_rounds(const im_bpe *bpe, size_t count, instructions with)
{
    struct im_bpe_work *work = bpe->work;
    const im_pairs pairs = bpe->pairs;
    while ((count = choose(work, count, with)) > 0) {
        question *end = work->questions;
        for (size_t i = 0; i < count; i++) {
            end = merge_at(bpe, &pairs, work->chosen[i], end);
        }
        for (const question *q = work->questions; q < end; q++) {
            answer(bpe, *q, with);
        }
    }
}

#if defined(__x86_64__)
IM_AVX2 static inline uint32_t least_avx2(const uint32_t *cells, size_t rows)
{
    const __m256i *halves = (const __m256i *)cells;
    __m256i eight = _mm256_min_epu32(halves[0], halves[1]);
    for (size_t i = 2; i < 2 * rows; i += 2) {
        eight = _mm256_min_epu32(eight, _mm256_min_epu32(halves[i], halves[i + 1]));
    }
    __m128i four = _mm_min_epu32(_mm256_castsi256_si128(eight), _mm256_extracti128_si256(eight, 1));
    __m128i two = _mm_min_epu32(four, _mm_shuffle_epi32(four, 0x4E));
    return (uint32_t)_mm_cvtsi128_si32(_mm_min_epu32(two, _mm_shuffle_epi32(two, 0xB1)));
}

IM_AVX2 static void run_rounds_avx2(const im_bpe *bpe, size_t count)
{
    run_rounds(bpe, count, (instructions){least_avx2, im_pair_line_rank_avx2});
}
#endif

/* Pieces of one width go together, which makes the search's length predictable. */
static void order_by_rows(struct im_bpe_work *work, size_t count)
{
    uint16_t starts[MOST_ROWS + 2] = {0};
    for (size_t i = 0; i < count; i++) {
        starts[work->pieces[i].rows + 1]++;
    }
    for (size_t rows = 1; rows <= MOST_ROWS; rows++) {
        starts[rows] += starts[rows - 1];
    }
    for (size_t i = 0; i < count; i++) {
        work->unfinished[starts[work->pieces[i].rows]++] = work->pieces[i];
    }
}

static void merge_all(const im_bpe *bpe, size_t count)
{
    order_by_rows(bpe->work, count);
#if defined(__x86_64__)
    if (bpe->tier >= IM_SIMD_AVX2) {
        run_rounds_avx2(bpe, count);
        return;
    }
#endif
    run_rounds(bpe, count, (instructions){least_portable, im_pair_line_rank});
}

static void lay_out_bytes(const im_bpe *bpe, im_bytes piece, uint32_t first)
{
    struct im_bpe_work *work = bpe->work;
    const uint32_t *byte_pair_ranks = bpe->byte_pair_ranks;
    uint32_t cell = first;
    uint32_t previous = 0;
    for (size_t i = 0; i < piece.size; i++, cell++) {
        uint32_t byte = piece.data[i];
        work->symbols[cell] =
            (symbol){bpe->byte_ids[byte], (uint16_t)(cell - 1), (uint16_t)(cell + 1)};
        work->merges[cell - 1] = byte_pair_ranks[previous << 8 | byte] << CELL_BITS | (cell - 1);
        previous = byte;
    }
    work->merges[first - 1] = NO_MERGE;
    work->symbols[cell].id = IM_NO_ID;
}

static void lay_out(const im_bpe *bpe, im_bytes piece, extent where)
{
    struct im_bpe_work *work = bpe->work;
    uint32_t first = where.first_cell;
    for (size_t row = 0; row < where.rows; row++) {
        memset(work->merges + first + row * ROW, 0xFF, ROW * sizeof(uint32_t));
    }
    work->symbols[first - 1].id = IM_NO_ID;
    uint32_t whole = bpe->whole.count ? im_vocabulary_find(&bpe->whole, piece) : IM_NO_ID;
    if (whole != IM_NO_ID) {
        work->symbols[first] = (symbol){whole, 0, (uint16_t)(first + 1)};
        work->symbols[first + 1].id = IM_NO_ID;
        return;
    }
    if (bpe->drops_bytes) {
        uint8_t *kept = work->kept_bytes;
        size_t size = 0;
        for (size_t i = 0; i < piece.size; i++) {
            kept[size] = piece.data[i];
            size += bpe->byte_ids[piece.data[i]] != IM_NO_ID;
        }
        piece = (im_bytes){kept, size};
    }
    lay_out_bytes(bpe, piece, first);
}

/* Lays out the pieces from the first on that fit, and returns their number. */
static size_t lay_out_group(const im_bpe *bpe, const im_bytes *pieces, size_t count)
{
    size_t taken = 0;
    for (size_t cell = ROW; taken < count; taken++) {
        size_t rows = pieces[taken].size / ROW + 1;
        if (rows > MOST_ROWS || cell + rows * ROW > CELLS) {
            break;
        }
        bpe->work->pieces[taken] = (extent){(uint16_t)cell, (uint16_t)rows};
        lay_out(bpe, pieces[taken], bpe->work->pieces[taken]);
        cell += rows * ROW;
    }
    return taken;
}

static void collect(const struct im_bpe_work *work, size_t count, im_scratch *ids, uint32_t *ends)
{
    uint32_t *out = im_scratch_room(ids, CELLS * sizeof *out);
    for (size_t i = 0; i < count; i++) {
        const symbol *at = &work->symbols[work->pieces[i].first_cell];
        for (; at->id != IM_NO_ID; at = &work->symbols[at->after]) {
            *out++ = at->id;
        }
        ends[i] = (uint32_t)(out - (uint32_t *)ids->data);
    }
    im_scratch_end_at(ids, out);
}

static void encode_long(const im_bpe *bpe, im_bytes piece, im_scratch *ids)
{
    uint32_t whole = im_vocabulary_find(&bpe->whole, piece);
    if (whole != IM_NO_ID) {
        im_scratch_add_id(ids, whole);
    } else {
        im_bpe_merge_long(bpe, piece, &bpe->work->long_work, ids);
    }
}

static void encode(void *state, const im_bytes *pieces, size_t count, im_scratch *ids,
                   uint32_t *ends)
{
    const im_bpe *bpe = state;
    for (size_t done = 0; done < count;) {
        size_t taken = lay_out_group(bpe, pieces + done, count - done);
        if (taken) {
            merge_all(bpe, taken);
            collect(bpe->work, taken, ids, ends + done);
            done += taken;
        } else {
            encode_long(bpe, pieces[done], ids);
            ends[done++] = (uint32_t)(ids->size / sizeof(uint32_t));
        }
    }
}

static void close_model(void *state)
{
    im_bpe *bpe = state;
    im_pairs_free(&bpe->pairs);
    im_vocabulary_free(&bpe->whole);
    im_scratch_free(&bpe->work->long_work);
    free(bpe->byte_pair_ranks);
    free(bpe->merged_ids);
    free(bpe->work);
    free(bpe);
}

im_bpe *im_bpe_open(const uint32_t byte_ids[256], size_t most_merges, im_simd tier,
                    im_subwords *model)
{
    im_bpe *bpe = im_alloc(1, sizeof *bpe);
    for (size_t byte = 0; byte < 256; byte++) {
        bpe->byte_ids[byte] = byte_ids[byte];
        bpe->drops_bytes |= byte_ids[byte] == IM_NO_ID;
    }
    im_pairs_init(&bpe->pairs, most_merges);
    bpe->byte_pair_ranks =
        memset(im_scratch_alloc(sizeof(uint32_t) << 16), 0xFF, sizeof(uint32_t) << 16);
    bpe->tier = tier;
    bpe->work = memset(im_scratch_alloc(sizeof *bpe->work), 0, sizeof *bpe->work);
    *model = (im_subwords){bpe, encode, close_model};
    return bpe;
}
