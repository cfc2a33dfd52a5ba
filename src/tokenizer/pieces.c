/* A batch goes through short loops without unpredictable branches: make keys and fetch their
 * buckets, look them up, settle the misses together, and write out the ids. */
#include "tokenizer/pieces.h"

enum {
    KEY_BYTES = 15,
    INLINE_IDS = 4,
    TAG_SHIFT = 24,
    SPILLED = 0xFE,
    PENDING = 0xFF,
    SPILL_LIMIT = 8 << 20,
    WORTH_A_BATCH = 64,
};

/* A short piece's bytes, with their number in the top byte. For a long piece it is a hash and the
 * size, under a top byte that no short piece has. */
typedef struct {
    uint64_t low, high;
} key;

/* The top byte of the last word is a tag. Up to INLINE_IDS, it counts the ids in the words.
 * SPILLED: the words are where the ids start in the spill, their number, and where a long piece's
 * text starts. PENDING: the first word is the piece's number among the batch's new ones. */
typedef uint32_t value __attribute__((vector_size(16)));

typedef struct {
    key key;
    value value;
} entry;

/* One line of the processor's cache. The newer entry comes first. */
typedef struct {
    entry ways[2];
} bucket;

struct im_piece_cache {
    bucket *buckets;
    int shift;
    im_scratch spill;
    /* For each piece of the batch. */
    key keys[IM_PIECE_BATCH];
    value values[IM_PIECE_BATCH];
    bucket *homes[IM_PIECE_BATCH];
    uint16_t misses[IM_PIECE_BATCH];
    /* For each of its distinct new pieces. */
    im_bytes new_pieces[IM_PIECE_BATCH];
    uint16_t new_places[IM_PIECE_BATCH];
    uint32_t new_ends[IM_PIECE_BATCH];
    im_scratch new_ids;
};
typedef struct im_piece_cache piece_cache;

#define LOW_MASK(size) ((size) >= 8 ? UINT64_MAX : ((uint64_t)1 << 8 * ((size) & 7)) - 1)
#define MASKS(size) {LOW_MASK(size), (size) < 8 ? 0 : LOW_MASK(IM_MIN(size, KEY_BYTES) - 8)}
static const key key_masks[KEY_BYTES + 2] = {
    MASKS(0), MASKS(1),  MASKS(2),  MASKS(3),  MASKS(4),  MASKS(5),  MASKS(6),  MASKS(7),  MASKS(8),
    MASKS(9), MASKS(10), MASKS(11), MASKS(12), MASKS(13), MASKS(14), MASKS(15), MASKS(16),
};

/* For a long piece, a key that is never stored. */
IM_ALWAYS_INLINE key short_key(const uint8_t *text, size_t size)
{
    size_t capped = IM_MIN(size, KEY_BYTES + 1);
    return (key){im_load64(text) & key_masks[capped].low,
                 (im_load64(text + 8) & key_masks[capped].high) | (uint64_t)capped << 56};
}

static key long_key(im_bytes piece)
{
    return (key){im_bytes_hash(piece), (uint64_t)0xFF << 56 | piece.size};
}

IM_ALWAYS_INLINE size_t place_of(key k, int shift)
{
    return (k.low * 0x9E3779B97F4A7C15U + k.high * 0xD6E8FEB86659FD93U) >> shift;
}

IM_ALWAYS_INLINE bool differ(key a, key b)
{
    return ((a.low ^ b.low) | (a.high ^ b.high)) != 0;
}

/* The entry that has the key, if any does. */
IM_ALWAYS_INLINE entry *likely_entry(bucket *home, key k)
{
    return &home->ways[differ(home->ways[0].key, k)];
}

IM_ALWAYS_INLINE uint32_t tag_of(const value *v)
{
    return ((const uint8_t *)v)[sizeof *v - 1];
}

static void insert(bucket *home, key k, value v)
{
    home->ways[1] = home->ways[0];
    home->ways[0] = (entry){k, v};
}

static im_bytes piece_at(const uint8_t *text, const uint32_t *bounds, size_t i)
{
    return (im_bytes){text + bounds[i], bounds[i + 1] - bounds[i]};
}

static void make_keys(piece_cache *cache, const uint8_t *text, const uint32_t *bounds, size_t count)
{
    bucket *buckets = cache->buckets;
    int shift = cache->shift;
    for (size_t i = 0; i < count; i++) {
        key k = short_key(text + bounds[i], bounds[i + 1] - bounds[i]);
        bucket *home = buckets + place_of(k, shift);
        __builtin_prefetch(home);
        cache->keys[i] = k;
        cache->homes[i] = home;
    }
}

/* Returns the number of misses. */
static size_t look_up(piece_cache *cache, size_t count)
{
    size_t missed = 0;
    for (size_t i = 0; i < count; i++) {
        const entry *found = likely_entry(cache->homes[i], cache->keys[i]);
        cache->values[i] = found->value;
        cache->misses[missed] = (uint16_t)i;
        missed += differ(found->key, cache->keys[i]);
    }
    return missed;
}

static void make_long_keys(piece_cache *cache, const uint8_t *text, const uint32_t *bounds,
                           size_t missed)
{
    for (size_t m = 0; m < missed; m++) {
        size_t i = cache->misses[m];
        im_bytes piece = piece_at(text, bounds, i);
        if (piece.size > KEY_BYTES) {
            cache->keys[i] = long_key(piece);
            cache->homes[i] = cache->buckets + place_of(cache->keys[i], cache->shift);
            __builtin_prefetch(cache->homes[i]);
        }
    }
}

static bool holds(const piece_cache *cache, const entry *found, key k, im_bytes piece)
{
    if (differ(found->key, k)) {
        return false;
    }
    if (piece.size <= KEY_BYTES) {
        return true;
    }
    const uint8_t *text = tag_of(&found->value) == PENDING ? cache->new_pieces[found->value[0]].data
                                                           : cache->spill.data + found->value[2];
    return memcmp(text, piece.data, piece.size) == 0;
}

/* Gives every miss a value, which is pending for a new piece. Returns the number of those. */
static size_t list_new_pieces(piece_cache *cache, const uint8_t *text, const uint32_t *bounds,
                              size_t missed)
{
    size_t count = 0;
    for (size_t m = 0; m < missed; m++) {
        size_t i = cache->misses[m];
        im_bytes piece = piece_at(text, bounds, i);
        const entry *found = likely_entry(cache->homes[i], cache->keys[i]);
        if (holds(cache, found, cache->keys[i], piece)) {
            cache->values[i] = found->value;
            continue;
        }
        cache->values[i] = (value){(uint32_t)count, 0, 0, (uint32_t)PENDING << TAG_SHIFT};
        insert(cache->homes[i], cache->keys[i], cache->values[i]);
        cache->new_pieces[count] = piece;
        cache->new_places[count++] = (uint16_t)i;
    }
    return count;
}

static value make_value(piece_cache *cache, im_bytes piece, const uint32_t *ids, uint32_t count)
{
    value v;
    if (count <= INLINE_IDS && piece.size <= KEY_BYTES) {
        memcpy(&v, ids, sizeof v);
        return (v & IM_NO_ID) | (value){0, 0, 0, count << TAG_SHIFT};
    }
    v = (value){(uint32_t)cache->spill.size, count, 0, (uint32_t)SPILLED << TAG_SHIFT};
    im_scratch_add(&cache->spill, ids, count * sizeof *ids);
    if (piece.size > KEY_BYTES) {
        v[2] = (uint32_t)cache->spill.size;
        im_scratch_add(&cache->spill, piece.data, piece.size);
    }
    return v;
}

static void store_new_pieces(piece_cache *cache, size_t count)
{
    uint32_t start = 0;
    for (size_t n = 0; n < count; start = cache->new_ends[n++]) {
        size_t i = cache->new_places[n];
        value v = make_value(cache, cache->new_pieces[n], (uint32_t *)cache->new_ids.data + start,
                             cache->new_ends[n] - start);
        cache->values[i] = v;
        /* A later piece may have moved the pending entry along, or evicted it. */
        for (entry *way = cache->homes[i]->ways; way < cache->homes[i]->ways + 2; way++) {
            if (tag_of(&way->value) == PENDING && way->value[0] == n) {
                way->value = v;
                break;
            }
        }
    }
}

static void settle_misses(im_pieces *pieces, const uint8_t *text, const uint32_t *bounds,
                          size_t missed)
{
    piece_cache *cache = pieces->cache;
    make_long_keys(cache, text, bounds, missed);
    size_t count = list_new_pieces(cache, text, bounds, missed);
    if (count == 0) {
        return;
    }
    cache->new_ids.size = 0;
    pieces->model.encode(pieces->model.state, cache->new_pieces, count, &cache->new_ids,
                         cache->new_ends);
    store_new_pieces(cache, count);
    for (size_t m = 0; m < missed; m++) {
        value *v = &cache->values[cache->misses[m]];
        if (tag_of(v) == PENDING) {
            *v = cache->values[cache->new_places[(*v)[0]]];
        }
    }
}

static uint32_t *write_spilled(const piece_cache *cache, value v, size_t pieces_left,
                               im_scratch *ids, uint32_t *out)
{
    size_t size = v[1] * sizeof *out;
    im_scratch_end_at(ids, out);
    out = im_scratch_room(ids, size + pieces_left * sizeof v);
    if (size <= IM_SCRATCH_SLACK) {
        memcpy(out, cache->spill.data + v[0], IM_SCRATCH_SLACK);
    } else {
        memcpy(out, cache->spill.data + v[0], size);
    }
    return out + v[1];
}

static void write_ids(const piece_cache *cache, size_t count, im_scratch *ids)
{
    uint32_t *out = im_scratch_room(ids, count * sizeof(value));
    for (size_t i = 0; i < count; i++) {
        uint32_t tag = tag_of(&cache->values[i]);
        if (__builtin_expect(tag == SPILLED, 0)) {
            out = write_spilled(cache, cache->values[i], count - i, ids, out);
        } else {
            value untagged = cache->values[i] & IM_NO_ID;
            memcpy(out, &untagged, sizeof untagged);
            out += tag;
        }
    }
    im_scratch_end_at(ids, out);
}

static void forget_spilled(piece_cache *cache)
{
    entry *entries = (entry *)cache->buckets;
    for (size_t i = 0; i < (size_t)2 << (64 - cache->shift); i++) {
        entries[i].key.high &= -(uint64_t)(tag_of(&entries[i].value) != SPILLED);
    }
    cache->spill.size = 0;
}

static void encode_batch(im_pieces *pieces, const uint8_t *text, const uint32_t *bounds,
                         size_t count)
{
    piece_cache *cache = pieces->cache;
    if (cache->spill.size > SPILL_LIMIT) {
        forget_spilled(cache);
    }
    make_keys(cache, text, bounds, count);
    size_t missed = look_up(cache, count);
    if (missed) {
        settle_misses(pieces, text, bounds, missed);
    }
    write_ids(cache, count, &pieces->ids);
}

void im_pieces_flush(im_pieces *pieces)
{
    if (pieces->queued) {
        encode_batch(pieces, pieces->queue.data, pieces->queue_bounds, pieces->queued);
    }
    pieces->queued = 0;
    pieces->queue.size = 0;
}

void im_pieces_add_all(im_pieces *pieces, im_bytes text, const uint32_t *bounds, size_t count)
{
    if (count >= WORTH_A_BATCH && text.size - bounds[count] >= IM_PIECE_OVERREAD) {
        im_pieces_flush(pieces);
        encode_batch(pieces, text.data, bounds, count);
        return;
    }
    if (pieces->queued + count > IM_PIECE_BATCH) {
        im_pieces_flush(pieces);
    }
    uint32_t start = (uint32_t)pieces->queue.size;
    im_scratch_add(&pieces->queue, text.data, bounds[count]);
    for (size_t i = 1; i < count; i++) {
        pieces->queue_bounds[++pieces->queued] = start + bounds[i];
    }
    im_pieces_end_piece(pieces);
}

void im_pieces_foresee(im_pieces *pieces, im_bytes piece, uint32_t id)
{
    piece_cache *cache = pieces->cache;
    if (piece.size && piece.size <= KEY_BYTES) {
        key k = short_key(piece.data, piece.size);
        insert(cache->buckets + place_of(k, cache->shift), k, (value){id, 0, 0, 1 << TAG_SHIFT});
    }
}

void im_pieces_init(im_pieces *pieces, size_t vocabulary_size)
{
    int bits = vocabulary_size < 1 << 12 ? 10 : vocabulary_size < 1 << 17 ? 17 : 18;
    piece_cache *cache = im_alloc(1, sizeof *cache);
    cache->buckets = memset(im_scratch_alloc(sizeof(bucket) << bits), 0, sizeof(bucket) << bits);
    cache->shift = 64 - bits;
    im_scratch_room(&cache->spill, SPILL_LIMIT + SPILL_LIMIT / 4);
    im_scratch_room(&cache->new_ids, 4 * IM_PIECE_BATCH * sizeof(uint32_t));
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
        free(pieces->cache->buckets);
        free(pieces->cache);
    }
    im_scratch_free(&pieces->ids);
    im_scratch_free(&pieces->queue);
}
