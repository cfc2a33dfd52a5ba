/* Unigram: the cutting whose scores have the greatest sum, found by Viterbi's algorithm. Sums are
 * formed in the reference's order, since rounding decides between near ties. */
#include "engine/tokenizer/subwords.h"
#include "engine/tokenizer/trie.h"
#include "engine/tokenizer/utf8.h"

#include <math.h>
#include <stdio.h>

#define UNKNOWN_PENALTY 10.0

/* A character of the piece, and the best path that ends before it. */
typedef struct {
    double score;
    uint64_t last; /* the path's last token: its length in characters, above its id */
    uint32_t code;
} place;

typedef struct {
    im_trie trie;
    im_unigram_settings settings;
    double *scores; /* by id, and after the last one minus infinity */
    size_t count;
    double unknown_score;
    uint32_t byte_ids[256];
    im_scratch places;
} unigram;

/* Reads the characters of the next word, and returns their number. */
static size_t lay_out(const unigram *model, const uint8_t **text, const uint8_t *end, place *places)
{
    const im_metaspace metaspace = model->settings.metaspace;
    const uint8_t *at = *text;
    size_t count = 0;
    for (const uint8_t *next = at; at < end; at = next) {
        uint32_t code = im_utf8_next(&next);
        bool is_mark = metaspace.used && (code == ' ' || code == metaspace.mark);
        if (is_mark && count && metaspace.splits) {
            break;
        }
        if (count == 0 && !is_mark && metaspace.prefixes) {
            places[count++] = (place){-INFINITY, 0, metaspace.mark};
        }
        places[count++] = (place){-INFINITY, 0, is_mark ? metaspace.mark : code};
    }
    places[count] = (place){-INFINITY, 0, 0};
    places[0].score = 0;
    *text = at;
    return count;
}

IM_ALWAYS_INLINE void offer(place *from, size_t length, uint32_t id, double score)
{
    place *to = from + length;
    double sum = score + from->score;
    uint64_t better = -(uint64_t)(sum > to->score);
    uint64_t old_bits;
    uint64_t new_bits;
    /* Selected by masks, because a branch here is a coin toss. */
    memcpy(&old_bits, &to->score, sizeof old_bits);
    memcpy(&new_bits, &sum, sizeof new_bits);
    old_bits ^= (old_bits ^ new_bits) & better;
    memcpy(&to->score, &old_bits, sizeof old_bits);
    to->last ^= (to->last ^ (length << IM_ID_BITS | id)) & better;
}

static void offer_tokens(const unigram *model, place *from, size_t left)
{
    const im_trie trie = model->trie;
    im_trie_cursor cursor = IM_TRIE_ROOT;
    const im_trie_node *node = im_trie_step(&trie, &cursor, from->code);
    if (!node->link || im_trie_id(node) == IM_NO_ID) {
        offer(from, 1, model->settings.unknown_id, model->unknown_score);
    }
    for (size_t length = 1; node->link; length++) {
        uint32_t id = im_trie_id(node);
        offer(from, length, id, model->scores[IM_MIN(id, model->count)]);
        if ((length == left) | !(node->children & im_trie_child_bit(from[length].code))) {
            break;
        }
        node = im_trie_step(&trie, &cursor, from[length].code);
    }
}

static uint32_t find_token(const unigram *model, const place *from, const place *to)
{
    im_trie_cursor cursor = IM_TRIE_ROOT;
    const im_trie_node *node = NULL;
    do {
        node = im_trie_step(&model->trie, &cursor, from->code);
    } while (node->link && ++from < to);
    return node->link ? im_trie_id(node) : IM_NO_ID;
}

/* Writes backwards from `out` and returns the new start, or NULL if a byte has no token. */
static uint32_t *put_bytes(const unigram *model, const place *from, const place *to, uint32_t *out)
{
    while (to-- > from) {
        uint8_t bytes[4];
        for (const uint8_t *at = im_utf8_put(bytes, to->code); at > bytes;) {
            *--out = model->byte_ids[*--at];
            if (*out == IM_NO_ID) {
                return NULL;
            }
        }
    }
    return out;
}

/* Unknown tokens in a row are fused, and then looked up as one. */
static uint32_t *put_unknown(const unigram *model, const place *from, const place *to,
                             uint32_t *out)
{
    uint32_t id = find_token(model, from, to);
    uint32_t *start =
        id == IM_NO_ID && model->settings.byte_fallback ? put_bytes(model, from, to, out) : NULL;
    if (!start) {
        start = out - 1;
        *start = id == IM_NO_ID ? model->settings.unknown_id : id;
    }
    return start;
}

static void add_best_path(const unigram *model, const place *places, size_t count, im_scratch *ids)
{
    uint32_t *room = im_scratch_room(ids, 4 * count * sizeof *room);
    uint32_t *out = room + 4 * count;
    for (const place *at = places + count; at > places;) {
        const place *end = at;
        while (at > places && (at->last & IM_NO_ID) == model->settings.unknown_id) {
            at -= at->last >> IM_ID_BITS;
        }
        if (at < end) {
            out = put_unknown(model, at, end, out);
        } else {
            *--out = (uint32_t)at->last & IM_NO_ID;
            at -= at->last >> IM_ID_BITS;
        }
    }
    size_t size = (size_t)(room + 4 * count - out) * sizeof *out;
    memmove(room, out, size);
    ids->size += size;
}

static void encode(void *state, const im_bytes *pieces, size_t count, im_scratch *ids,
                   uint32_t *ends)
{
    unigram *model = state;
    for (size_t i = 0; i < count; i++) {
        place *places = im_scratch_room(&model->places, (pieces[i].size + 2) * sizeof *places);
        const uint8_t *end = pieces[i].data + pieces[i].size;
        for (const uint8_t *at = pieces[i].data; at < end;) {
            size_t length = lay_out(model, &at, end, places);
            for (size_t start = 0; start < length; start++) {
                offer_tokens(model, places + start, length - start);
            }
            add_best_path(model, places, length, ids);
        }
        ends[i] = (uint32_t)(ids->size / sizeof(uint32_t));
    }
}

static void close_model(void *state)
{
    unigram *model = state;
    im_trie_free(&model->trie);
    im_scratch_free(&model->places);
    free(model->scores);
    free(model);
}

static void find_byte_tokens(unigram *model)
{
    for (unsigned byte = 0; byte < 256; byte++) {
        char name[8];
        const uint8_t *end = (uint8_t *)name + snprintf(name, sizeof name, "<0x%02X>", byte);
        const uint8_t *at = (uint8_t *)name;
        uint32_t id = im_trie_longest(&model->trie, IM_TRIE_ROOT, &at, end);
        model->byte_ids[byte] = at == end ? id : IM_NO_ID;
    }
}

bool im_unigram_open(const im_vocabulary *vocabulary, const double *scores,
                     im_unigram_settings settings, im_subwords *model, im_loading *loading)
{
    unigram *state = im_alloc(1, sizeof *state);
    *model = (im_subwords){state, encode, close_model};
    state->count = vocabulary->count;
    state->scores = im_alloc(state->count + 1, sizeof *scores);
    state->scores[state->count] = -INFINITY;
    double lowest = INFINITY;
    for (size_t i = 0; i < vocabulary->count; i++) {
        /* No sum of such scores overflows, so every place is reached. */
        if (!(fabs(scores[i]) < 1e200)) {
            return im_damaged(loading, "the score of token %zu is out of range", i);
        }
        lowest = IM_MIN(lowest, scores[i]);
        state->scores[i] = scores[i];
    }
    state->settings = settings;
    state->unknown_score = lowest - UNKNOWN_PENALTY;
    if (!im_trie_build(&state->trie, vocabulary, loading)) {
        return false;
    }
    find_byte_tokens(state);
    return true;
}
