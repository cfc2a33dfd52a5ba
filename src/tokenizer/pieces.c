/* A batch first goes through one loop without unpredictable branches, which writes the ids of the
 * short pieces that the cache has. The others are deferred, settled together, and spliced in. */
#include "tokenizer/pieces.h"

#include "tokenizer/tiers.h"

enum {
    KEY_BYTES = IM_PIECE_KEY_BYTES,
    INLINE_IDS = 4,
    TAG_SHIFT = 24,
    DEFERRED = 0x80, /* the bit that the next two have */
    SPILLED = 0x80,
    PENDING = 0xC0,
    LOOK_AHEAD = 32, /* how many pieces early a bucket is fetched */
    SPILL_LIMIT = 8 << 20,
    WORTH_A_BATCH = 256,
};

/* A short piece, filled up with 0xFF, which UTF-8 never holds; so all ones is no piece. A long
 * piece's key is a hash and its size, and has a 0xFF before another byte. */
typedef uint64_t key __attribute__((vector_size(16)));

/* The top byte of the last word is a tag. Up to INLINE_IDS, it counts the ids in the words.
 * SPILLED: the words are where the ids start in the spill, their number, and where a long piece's
 * text starts. PENDING: the first word is the piece's number among the batch's new ones. */
typedef uint32_t value __attribute__((vector_size(16)));

/* One line of the processor's cache. The newer entry comes first. */
typedef struct {
    key keys[2];
    value values[2];
} bucket;

typedef struct {
    bucket *buckets;
    int shift;
} table;

typedef struct {
    key key;
    value value;
    bucket *home;
    im_bytes piece;
} deferral;

typedef struct im_piece_cache {
    table table;
    im_simd tier;
    im_scratch spill;
    /* The ids that the first loop found, still with tags on some. */
    uint32_t found[INLINE_IDS * IM_PIECE_BATCH + IM_SCRATCH_SLACK];
    /* For each deferred piece: its number, and above that how many found ids precede it. */
    uint32_t marks[IM_PIECE_BATCH + 1];
    deferral deferrals[IM_PIECE_BATCH];
    /* For each distinct new piece. */
    im_bytes new_pieces[IM_PIECE_BATCH];
    deferral *new_deferrals[IM_PIECE_BATCH];
    uint32_t new_ends[IM_PIECE_BATCH];
    im_scratch new_ids;
} piece_cache;

_Static_assert(INLINE_IDS * IM_PIECE_BATCH < 1 << 16, "a mark has 16 bits for either number");

#define ABOVE(size) ((size) >= 8 ? 0 : (size) <= 0 ? UINT64_MAX : UINT64_MAX << 8 * ((size) & 7))
#define FILL(size) {ABOVE(size), ABOVE((size) - 8)}
#define FOUR_FILLS(size) FILL(size), FILL((size) + 1), FILL((size) + 2), FILL((size) + 3)
/* The last, for any long piece, makes a key that is never stored. */
static const key fills[KEY_BYTES + 2] = {
    FOUR_FILLS(0), FOUR_FILLS(4), FOUR_FILLS(8), FOUR_FILLS(12), {0, 0}, {UINT64_MAX, UINT64_MAX >> 8},
};

/* Reads KEY_BYTES, however short the piece is. */
IM_ALWAYS_INLINE key short_key(const uint8_t *text, size_t size)
{
    key k;
    memcpy(&k, text, sizeof k);
    return k | fills[IM_MIN(size, KEY_BYTES + 1)];
}

static key long_key(im_bytes piece)
{
    return (key){im_bytes_hash(piece), (uint64_t)0xFF << 48 | piece.size};
}

IM_ALWAYS_INLINE bucket *fetch_home(table t, key k)
{
    bucket *home = t.buckets + ((k[0] * 0x9E3779B97F4A7C15U + k[1] * 0xD6E8FEB86659FD93U) >> t.shift);
    __builtin_prefetch(home);
    return home;
}

IM_ALWAYS_INLINE uint32_t tag_of(const value *v)
{
    return ((const uint8_t *)v)[sizeof *v - 1];
}

/* A bit for each half of the bucket's keys that equals the same half of this one. */
static inline unsigned match_portable(const bucket *home, key k)
{
    return (home->keys[0][0] == k[0]) | (home->keys[0][1] == k[1]) << 1
         | (home->keys[1][0] == k[0]) << 2 | (home->keys[1][1] == k[1]) << 3;
}

IM_ALWAYS_INLINE bool has_match(unsigned halves)
{
    return 0xF888U >> halves & 1;
}

IM_ALWAYS_INLINE const value *matched_value(const bucket *home, unsigned halves)
{
    return (const value *)((const uint8_t *)home->values + ((halves + 4) & sizeof(value)));
}

static void insert(bucket *home, key k, value v)
{
    *home = (bucket){{k, home->keys[0]}, {v, home->values[0]}};
}

typedef struct {
    key keys[LOOK_AHEAD];
    bucket *homes[LOOK_AHEAD];
} ring;

IM_ALWAYS_INLINE void prepare(ring *r, table t, im_piece_list list, size_t i)
{
    key k = short_key(list.text + list.starts[i], list.ends[i] - list.starts[i]);
    r->keys[i % LOOK_AHEAD] = k;
    r->homes[i % LOOK_AHEAD] = fetch_home(t, k);
}

typedef struct {
    uint32_t mark;
    size_t deferred;
} progress;

IM_ALWAYS_INLINE void look_up(piece_cache *cache, const ring *r, size_t i, progress *p,
                              unsigned (*match)(const bucket *, key))
{
    const bucket *home = r->homes[i % LOOK_AHEAD];
    unsigned halves = match(home, r->keys[i % LOOK_AHEAD]);
    const value *v = matched_value(home, halves);
    uint32_t tag = (tag_of(v) ^ DEFERRED) & -(uint32_t)has_match(halves);
    memcpy(cache->found + (p->mark >> 16), v, sizeof *v);
    cache->marks[p->deferred] = p->mark;
    p->deferred += tag < DEFERRED;
    p->mark += (tag % 8 << 16) + 1;
}

/* Returns the number of deferred pieces. One more mark stands for the end. */
IM_ALWAYS_INLINE size_t look_up_all(piece_cache *cache, im_piece_list list,
                                    unsigned (*match)(const bucket *, key))
{
    const table t = cache->table;
    ring r;
    progress p = {0};
    size_t i = 0;
    for (; i < IM_MIN(list.count, LOOK_AHEAD); i++) {
        prepare(&r, t, list, i);
    }
    for (i = 0; i + LOOK_AHEAD < list.count; i++) {
        look_up(cache, &r, i, &p, match);
        prepare(&r, t, list, i + LOOK_AHEAD);
    }
    for (; i < list.count; i++) {
        look_up(cache, &r, i, &p, match);
    }
    cache->marks[p.deferred] = p.mark;
    return p.deferred;
}

#if defined(__x86_64__)
IM_AVX2 static inline unsigned match_avx2(const bucket *home, key k)
{
    __m256i twice = _mm256_broadcastsi128_si256((__m128i)k);
    __m256i equal = _mm256_cmpeq_epi64(twice, *(const __m256i *)home->keys);
    return (unsigned)_mm256_movemask_pd(_mm256_castsi256_pd(equal));
}

IM_AVX2 static size_t look_up_avx2(piece_cache *cache, im_piece_list list)
{
    return look_up_all(cache, list, match_avx2);
}
#endif

static size_t look_up_by_tier(piece_cache *cache, im_piece_list list)
{
#if defined(__x86_64__)
    if (cache->tier >= IM_SIMD_AVX2) {
        return look_up_avx2(cache, list);
    }
#endif
    return look_up_all(cache, list, match_portable);
}

static void list_deferrals(piece_cache *cache, im_piece_list list, size_t count)
{
    for (size_t n = 0; n < count; n++) {
        size_t i = cache->marks[n] & 0xFFFF;
        deferral *d = &cache->deferrals[n];
        d->piece = (im_bytes){list.text + list.starts[i], list.ends[i] - list.starts[i]};
        d->key = d->piece.size > KEY_BYTES ? long_key(d->piece) : short_key(d->piece.data, d->piece.size);
        d->home = fetch_home(cache->table, d->key);
    }
}

/* The cache's value for the piece, which may be pending; or NULL. */
static const value *find(const piece_cache *cache, const deferral *d)
{
    unsigned halves = match_portable(d->home, d->key);
    const value *v = matched_value(d->home, halves);
    if (!has_match(halves) || d->piece.size <= KEY_BYTES) {
        return has_match(halves) ? v : NULL;
    }
    const uint8_t *text =
        tag_of(v) == PENDING ? cache->new_pieces[(*v)[0]].data : cache->spill.data + (*v)[2];
    return memcmp(text, d->piece.data, d->piece.size) == 0 ? v : NULL;
}

/* Gives every deferral a value, which is pending for a new piece. Returns the number of those. */
static size_t list_new_pieces(piece_cache *cache, size_t deferred)
{
    size_t count = 0;
    for (deferral *d = cache->deferrals; d < cache->deferrals + deferred; d++) {
        const value *known = find(cache, d);
        if (known) {
            d->value = *known;
            continue;
        }
        d->value = (value){(uint32_t)count, 0, 0, (uint32_t)PENDING << TAG_SHIFT};
        insert(d->home, d->key, d->value);
        cache->new_pieces[count] = d->piece;
        cache->new_deferrals[count++] = d;
    }
    return count;
}

/* The ids can be overread. */
static value make_value(im_scratch *spill, im_bytes piece, const uint32_t *ids, uint32_t count)
{
    value v;
    if (count <= INLINE_IDS && piece.size <= KEY_BYTES) {
        memcpy(&v, ids, sizeof v);
        return (v & IM_NO_ID) | (value){0, 0, 0, count << TAG_SHIFT};
    }
    size_t text_size = piece.size > KEY_BYTES ? piece.size : 0;
    uint32_t text_start = (uint32_t)spill->size;
    im_scratch_add(spill, piece.data, text_size);
    v = (value){(uint32_t)spill->size, count, text_start, (uint32_t)SPILLED << TAG_SHIFT};
    im_scratch_add(spill, ids, count * sizeof *ids);
    return v;
}

static void encode_new_pieces(im_pieces *pieces, size_t count)
{
    piece_cache *cache = pieces->cache;
    cache->new_ids.size = 0;
    pieces->model.encode(pieces->model.state, cache->new_pieces, count, &cache->new_ids,
                         cache->new_ends);
    uint32_t start = 0;
    for (size_t n = 0; n < count; start = cache->new_ends[n++]) {
        deferral *d = cache->new_deferrals[n];
        d->value = make_value(&cache->spill, d->piece, (uint32_t *)cache->new_ids.data + start,
                              cache->new_ends[n] - start);
        /* A later piece may have moved the pending entry along, or evicted it. */
        for (value *v = d->home->values; v < d->home->values + 2; v++) {
            if (tag_of(v) == PENDING && (*v)[0] == n) {
                *v = d->value;
                break;
            }
        }
    }
}

/* Copies ids without their tags, and may read and write a scratch's slack beyond them. */
IM_ALWAYS_INLINE uint32_t *put_ids(uint32_t *out, const void *ids, size_t count)
{
    size_t done = 0;
    do {
#pragma GCC unroll 4
        for (size_t part = 0; part < IM_SCRATCH_SLACK / sizeof(value); part++, done += INLINE_IDS) {
            value v;
            memcpy(&v, (const uint8_t *)ids + done * sizeof *out, sizeof v);
            v &= IM_NO_ID;
            memcpy(out + done, &v, sizeof v);
        }
    } while (done < count);
    return out + count;
}

static void splice(const piece_cache *cache, size_t deferred, im_scratch *ids)
{
    size_t found = cache->marks[deferred] >> 16;
    size_t total = found;
    for (size_t n = 0; n < deferred; n++) {
        const value *v = &cache->deferrals[n].value;
        v = tag_of(v) == PENDING ? &cache->new_deferrals[(*v)[0]]->value : v;
        total += tag_of(v) == SPILLED ? (*v)[1] : INLINE_IDS;
    }
    uint32_t *out = im_scratch_room(ids, total * sizeof *out);
    size_t done = 0;
    for (size_t n = 0; n < deferred; n++) {
        const value *v = &cache->deferrals[n].value;
        v = tag_of(v) == PENDING ? &cache->new_deferrals[(*v)[0]]->value : v;
        out = put_ids(out, cache->found + done, (cache->marks[n] >> 16) - done);
        done = cache->marks[n] >> 16;
        bool spilled = tag_of(v) == SPILLED;
        out = put_ids(out, spilled ? cache->spill.data + (*v)[0] : (const uint8_t *)v,
                      spilled ? (*v)[1] : tag_of(v));
    }
    im_scratch_end_at(ids, put_ids(out, cache->found + done, found - done));
}

static void forget_spilled(piece_cache *cache)
{
    for (size_t i = 0; i < (size_t)1 << (64 - cache->table.shift); i++) {
        bucket *b = &cache->table.buckets[i];
        b->keys[0] |= -(uint64_t)(tag_of(&b->values[0]) == SPILLED);
        b->keys[1] |= -(uint64_t)(tag_of(&b->values[1]) == SPILLED);
    }
    cache->spill.size = 0;
}

static void encode_batch(im_pieces *pieces, im_piece_list list)
{
    piece_cache *cache = pieces->cache;
    if (cache->spill.size > SPILL_LIMIT) {
        forget_spilled(cache);
    }
    size_t deferred = look_up_by_tier(cache, list);
    list_deferrals(cache, list, deferred);
    encode_new_pieces(pieces, list_new_pieces(cache, deferred));
    splice(cache, deferred, &pieces->ids);
}

void im_pieces_flush(im_pieces *pieces)
{
    const uint32_t *bounds = pieces->queue_bounds;
    if (pieces->queued) {
        encode_batch(pieces, (im_piece_list){pieces->queue.data, bounds, bounds + 1, pieces->queued});
    }
    pieces->queued = 0;
    pieces->queue.size = 0;
}

void im_pieces_add_list(im_pieces *pieces, im_piece_list list, const uint8_t *readable)
{
    size_t direct = list.count >= WORTH_A_BATCH ? list.count : 0;
    while (direct && readable - (list.text + list.starts[direct - 1]) < KEY_BYTES) {
        direct--;
    }
    if (direct) {
        im_pieces_flush(pieces);
        encode_batch(pieces, (im_piece_list){list.text, list.starts, list.ends, direct});
    }
    for (size_t i = direct; i < list.count; i++) {
        im_pieces_add(pieces, (im_bytes){list.text + list.starts[i], list.ends[i] - list.starts[i]},
                      readable);
    }
}

/* The commonest tokens come first in a vocabulary, and go in last to be evicted last. */
void im_pieces_foresee(im_pieces *pieces, const im_vocabulary *tokens)
{
    const table t = pieces->cache->table;
    for (size_t i = tokens->count; i-- > 0;) {
        im_bytes later = im_vocabulary_token(tokens, i - IM_MIN(i, LOOK_AHEAD));
        im_bytes token = im_vocabulary_token(tokens, i);
        uint32_t id = tokens->entries[i].id;
        fetch_home(t, short_key(later.data, later.size));
        if (id != IM_NO_ID && token.size - 1 < KEY_BYTES && token.data[token.size - 1] != 0xFF
            && (token.size < KEY_BYTES || !memchr(token.data, 0xFF, KEY_BYTES))) {
            key k = short_key(token.data, token.size);
            insert(fetch_home(t, k), k, (value){id, 0, 0, 1 << TAG_SHIFT});
        }
    }
}

void im_pieces_init(im_pieces *pieces, size_t vocabulary_size, im_simd tier)
{
    int bits = vocabulary_size < 1 << 12 ? 10 : vocabulary_size < 1 << 17 ? 17 : 18;
    size_t bytes = sizeof(bucket) << bits;
    piece_cache *cache = im_alloc(1, sizeof *cache);
    cache->table = (table){memset(im_scratch_alloc(bytes), 0xFF, bytes), 64 - bits};
    cache->tier = tier;
    im_scratch_room(&cache->spill, SPILL_LIMIT + SPILL_LIMIT / 4);
    im_scratch_room(&cache->new_ids, INLINE_IDS * IM_PIECE_BATCH * sizeof(uint32_t));
    pieces->cache = cache;
}

void im_pieces_free(im_pieces *pieces)
{
    if (pieces->model.close) {
        pieces->model.close(pieces->model.state);
    }
    if (pieces->cache) {
        im_scratch_free(&pieces->cache->spill);
        im_scratch_free(&pieces->cache->new_ids);
        free(pieces->cache->table.buckets);
        free(pieces->cache);
    }
    im_scratch_free(&pieces->ids);
    im_scratch_free(&pieces->queue);
}
