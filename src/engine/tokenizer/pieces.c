/* The lookup writes the ids of the short pieces that the table has, and defers the others. Those
 * are settled together, and spliced in. */
#include "engine/tokenizer/pieces.h"

#include "engine/tokenizer/tiers.h"

enum {
    SPILL_LIMIT = 8 << 20,
    WORTH_A_BATCH = 256,
    WRITE_AHEAD = 512, /* how many ids early the output's memory is fetched */
};

typedef struct {
    im_piece_key key;
    im_piece_value value;
    im_bucket *home;
    im_bytes piece;
} deferral;

typedef struct im_piece_cache {
    im_piece_table table;
    im_scratch spill; /* what a value has no room for */
    im_simd tier;
    im_lookup lookup;
    deferral deferrals[IM_PIECE_BATCH];
    /* For each distinct new piece. */
    im_bytes new_pieces[IM_PIECE_BATCH];
    deferral *new_deferrals[IM_PIECE_BATCH];
    uint32_t new_ends[IM_PIECE_BATCH];
    im_scratch new_ids;
} piece_cache;

static bool is_long(im_bytes piece)
{
    return piece.size > IM_PIECE_KEY_BYTES;
}

static im_piece_key long_key(im_bytes piece)
{
    return (im_piece_key){im_bytes_hash(piece), (uint64_t)0xFF << 48 | piece.size};
}

static void insert(im_bucket *home, im_piece_key key, im_piece_value value)
{
    *home = (im_bucket){{key, home->keys[0]}, {value, home->values[0]}};
}

static void list_deferrals(piece_cache *cache, im_piece_list list)
{
    for (size_t n = 0; n < cache->lookup.deferred; n++) {
        deferral *d = &cache->deferrals[n];
        d->piece = im_piece_at(list, cache->lookup.marks[n] & 0xFFFF);
        d->key = is_long(d->piece) ? long_key(d->piece) : im_short_key(d->piece);
        d->home = im_bucket_fetch(cache->table, d->key);
    }
}

/* The cache's value for the piece, which may be pending; or NULL. */
static const im_piece_value *find(const piece_cache *cache, const deferral *d)
{
    unsigned match = im_bucket_match(d->home, d->key);
    const im_piece_value *v = im_bucket_value(d->home, match);
    if (!im_bucket_has(match) || !is_long(d->piece)) {
        return im_bucket_has(match) ? v : NULL;
    }
    const uint8_t *text = im_value_tag(v) == IM_TAG_PENDING ? cache->new_pieces[(*v)[0]].data
                                                            : cache->spill.data + (*v)[2];
    return memcmp(text, d->piece.data, d->piece.size) == 0 ? v : NULL;
}

/* Gives every deferral a value, which is pending for a new piece. Returns the number of those. */
static size_t list_new_pieces(piece_cache *cache)
{
    size_t count = 0;
    for (deferral *d = cache->deferrals; d < cache->deferrals + cache->lookup.deferred; d++) {
        const im_piece_value *known = find(cache, d);
        if (known) {
            d->value = *known;
            continue;
        }
        d->value =
            (im_piece_value){(uint32_t)count, 0, 0, (uint32_t)IM_TAG_PENDING << IM_TAG_SHIFT};
        insert(d->home, d->key, d->value);
        cache->new_pieces[count] = d->piece;
        cache->new_deferrals[count++] = d;
    }
    return count;
}

/* The ids can be overread. */
static im_piece_value make_value(im_scratch *spill, im_bytes piece, const uint32_t *ids,
                                 uint32_t count)
{
    im_piece_value v;
    if (count <= IM_INLINE_IDS && !is_long(piece)) {
        memcpy(&v, ids, sizeof v);
        return (v & IM_NO_ID) | (im_piece_value){0, 0, 0, count << IM_TAG_SHIFT};
    }
    size_t text_size = is_long(piece) ? piece.size : 0;
    uint32_t text_start = (uint32_t)spill->size;
    im_scratch_add(spill, piece.data, text_size);
    v = (im_piece_value){(uint32_t)spill->size, count, text_start,
                         (uint32_t)IM_TAG_SPILLED << IM_TAG_SHIFT};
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
        for (im_piece_value *v = d->home->values; v < d->home->values + 2; v++) {
            if (im_value_tag(v) == IM_TAG_PENDING && (*v)[0] == n) {
                *v = d->value;
                break;
            }
        }
    }
}

/* Copies ids without their tags, and may read and write a scratch's slack beyond them. */
IM_ALWAYS_INLINE uint32_t *put_ids(uint32_t *out, const void *ids, size_t count)
{
    uint32_t line __attribute__((vector_size(IM_SCRATCH_SLACK)));
    size_t done = 0;
    do {
        __builtin_prefetch(out + done + WRITE_AHEAD, 1);
        memcpy(&line, (const uint8_t *)ids + done * sizeof *out, sizeof line);
        line &= IM_NO_ID;
        memcpy(out + done, &line, sizeof line);
        done += sizeof line / sizeof *out;
    } while (done < count);
    return out + count;
}

IM_ALWAYS_INLINE void splice(const piece_cache *cache, im_scratch *ids)
{
    const im_lookup *lookup = &cache->lookup;
    size_t found = lookup->marks[lookup->deferred] >> 16;
    size_t done = 0;
    for (size_t n = 0; n < lookup->deferred; n++) {
        const im_piece_value *v = &cache->deferrals[n].value;
        v = im_value_tag(v) == IM_TAG_PENDING ? &cache->new_deferrals[(*v)[0]]->value : v;
        bool spilled = im_value_tag(v) == IM_TAG_SPILLED;
        size_t before = (lookup->marks[n] >> 16) - done;
        size_t own = spilled ? (*v)[1] : im_value_tag(v);
        uint32_t *out = im_scratch_room(ids, (before + own) * sizeof *out);
        out = put_ids(out, lookup->ids + done, before);
        out = put_ids(out, spilled ? cache->spill.data + (*v)[0] : (const uint8_t *)v, own);
        im_scratch_end_at(ids, out);
        done += before;
    }
    uint32_t *out = im_scratch_room(ids, (found - done) * sizeof *out);
    im_scratch_end_at(ids, put_ids(out, lookup->ids + done, found - done));
}

#if defined(__x86_64__)
IM_AVX512 static void splice_avx512(const piece_cache *cache, im_scratch *ids)
{
    splice(cache, ids);
}
#endif

static void forget_spilled(piece_cache *cache)
{
    for (size_t i = 0; i < (size_t)1 << (64 - cache->table.shift); i++) {
        im_bucket *b = &cache->table.buckets[i];
        b->keys[0] |= -(uint64_t)(im_value_tag(&b->values[0]) == IM_TAG_SPILLED);
        b->keys[1] |= -(uint64_t)(im_value_tag(&b->values[1]) == IM_TAG_SPILLED);
    }
    cache->spill.size = 0;
}

static void encode_batch(im_pieces *pieces, im_piece_list list)
{
    piece_cache *cache = pieces->cache;
    if (cache->spill.size > SPILL_LIMIT) {
        forget_spilled(cache);
    }
    im_look_up(cache->table, list, cache->tier, &cache->lookup);

    list_deferrals(cache, list);
    encode_new_pieces(pieces, list_new_pieces(cache));
#if defined(__x86_64__)
    if (cache->tier == IM_SIMD_AVX512) {
        splice_avx512(cache, &pieces->ids);
        return;
    }
#endif
    splice(cache, &pieces->ids);
}

void im_pieces_flush(im_pieces *pieces)
{
    const uint32_t *bounds = pieces->queue_bounds;
    if (pieces->queued) {
        encode_batch(pieces,
                     (im_piece_list){pieces->queue.data, bounds, bounds + 1, pieces->queued});
    }
    pieces->queued = 0;
    pieces->queue.size = 0;
}

void im_pieces_add_list(im_pieces *pieces, im_piece_list list, const uint8_t *readable)
{
    size_t direct = list.count >= WORTH_A_BATCH ? list.count : 0;
    while (direct && readable - (list.text + list.starts[direct - 1]) < IM_PIECE_KEY_BYTES) {
        direct--;
    }
    if (direct) {
        im_pieces_flush(pieces);
        encode_batch(pieces, (im_piece_list){list.text, list.starts, list.ends, direct});
    }
    for (size_t i = direct; i < list.count; i++) {
        im_pieces_add(pieces, im_piece_at(list, i), readable);
    }
}

/* The commonest tokens come first in a vocabulary, and go in last to be evicted last. */
void im_pieces_foresee(im_pieces *pieces, const im_vocabulary *tokens)
{
    const im_piece_table t = pieces->cache->table;
    for (size_t i = tokens->count; i-- > 0;) {
        im_bytes later = im_vocabulary_token(tokens, i - IM_MIN(i, IM_LOOK_AHEAD));
        im_bytes token = im_vocabulary_token(tokens, i);
        uint32_t id = tokens->entries[i].id;
        im_bucket_fetch(t, im_short_key(later));
        if (id != IM_NO_ID && token.size - 1 < IM_PIECE_KEY_BYTES
            && token.data[token.size - 1] != 0xFF
            && (token.size < IM_PIECE_KEY_BYTES || !memchr(token.data, 0xFF, IM_PIECE_KEY_BYTES))) {
            im_piece_key k = im_short_key(token);
            insert(im_bucket_fetch(t, k), k, (im_piece_value){id, 0, 0, 1 << IM_TAG_SHIFT});
        }
    }
}

void im_pieces_init(im_pieces *pieces, size_t vocabulary_size, im_simd tier)
{
    int bits = vocabulary_size < 1 << 12 ? 10 : 18;
    size_t bytes = sizeof(im_bucket) << bits;
    piece_cache *cache = im_alloc(1, sizeof *cache);
    cache->table = (im_piece_table){memset(im_scratch_alloc(bytes), 0xFF, bytes), 64 - bits};
    cache->tier = tier;
    im_scratch_room(&cache->spill, SPILL_LIMIT + SPILL_LIMIT / 4);
    im_scratch_room(&cache->new_ids, IM_INLINE_IDS * IM_PIECE_BATCH * sizeof(uint32_t));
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
