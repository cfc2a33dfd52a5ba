#include "engine/tokenizer/bpe_build.h"

#include "engine/tokenizer/spellings.h"
#include "engine/tokenizer/utf8.h"

enum {
    TRIAL = 255, /* tokens that are merged in one call */
    AHEAD = 16,  /* how many entries early memory is fetched */
};

/* Runs of the model on its own tokens. */
typedef struct {
    im_pieces *pieces;
    im_bpe *bpe;
    im_bytes tokens[TRIAL];
    uint32_t token_ids[TRIAL];
    size_t count;
    im_scratch ids;
    uint32_t bounds[TRIAL + 1];
    im_vocabulary unreachable;
} trial;

static void add_to_trial(trial *t, const im_vocabulary *tokens, size_t number)
{
    t->tokens[t->count] = im_vocabulary_token(tokens, number);
    __builtin_prefetch(t->tokens[t->count].data);
    t->token_ids[t->count++] = tokens->entries[number].id;
}

static const uint32_t *run_trial(trial *t)
{
    t->ids.size = 0;
    t->pieces->model.encode(t->bpe, t->tokens, t->count, &t->ids, t->bounds + 1);
    return (const uint32_t *)t->ids.data;
}

static void end_trials(trial *t)
{
    t->bpe->whole = t->unreachable;
    im_vocabulary_index(&t->bpe->whole);
    im_scratch_free(&t->ids);
}

/* tiktoken merges any two tokens whose bytes make a third. But the merges within a token do not
 * depend on what surrounds it, so only one such pair ever makes it: the pair that is left when its
 * own bytes have been merged by way of shorter tokens. */
static void add_final_pairs(trial *t)
{
    const uint32_t *ids = run_trial(t);
    for (size_t i = 0; i < t->count; i++) {
        const uint32_t *parts = ids + t->bounds[i];
        if (t->bounds[i + 1] - t->bounds[i] == 2) {
            im_pairs_set(&t->bpe->pairs, im_pair(parts[0], parts[1]), t->token_ids[i]);
        } else {
            im_vocabulary_add(&t->unreachable, t->tokens[i], t->token_ids[i]);
        }
        if (t->tokens[i].size == 2) {
            t->bpe->byte_pair_ranks[t->tokens[i].data[0] << 8 | t->tokens[i].data[1]] =
                t->token_ids[i];
        }
    }
    t->count = 0;
}

/* The entries' numbers, shortest first. */
static uint32_t *order_by_size(const im_vocabulary *tokens)
{
    size_t longest = 0;
    for (size_t i = 0; i < tokens->count; i++) {
        longest = IM_MAX(longest, tokens->entries[i].size);
    }
    uint32_t *starts = im_alloc(longest + 2, sizeof *starts);
    uint32_t *order = im_alloc(tokens->count, sizeof *order);
    for (size_t i = 0; i < tokens->count; i++) {
        starts[tokens->entries[i].size + 1]++;
    }
    for (size_t size = 1; size <= longest; size++) {
        starts[size] += starts[size - 1];
    }
    for (size_t i = 0; i < tokens->count; i++) {
        order[starts[tokens->entries[i].size]++] = (uint32_t)i;
    }
    free(starts);
    return order;
}

static void derive_pairs(trial *t, const im_vocabulary *tokens)
{
    uint32_t *order = order_by_size(tokens);
    for (size_t i = 0; i < tokens->count; i++) {
        size_t size = tokens->entries[order[i]].size;
        __builtin_prefetch(&tokens->entries[order[IM_MIN(i + AHEAD, tokens->count - 1)]]);
        bool is_last = i + 1 == tokens->count || tokens->entries[order[i + 1]].size > size;
        if (size > 1) {
            add_to_trial(t, tokens, order[i]);
        }
        if (t->count == TRIAL || (t->count && is_last)) {
            add_final_pairs(t);
        }
    }
    free(order);
}

bool im_bpe_build_from_ranks(const im_vocabulary *tokens, im_simd tier, im_pieces *pieces,
                             im_loading *loading)
{
    uint32_t byte_ids[256];
    bool seen[256] = {0};
    for (size_t i = 0; i < tokens->count; i++) {
        im_bytes token = im_vocabulary_token(tokens, i);
        if (token.size == 1) {
            byte_ids[token.data[0]] = tokens->entries[i].id;
            seen[token.data[0]] = true;
        }
    }
    const bool *missing = memchr(seen, false, sizeof seen);
    if (missing) {
        return im_damaged(loading, "no token is the byte 0x%02tx", missing - seen);
    }
    trial t = {.pieces = pieces, .bpe = im_bpe_open(byte_ids, tokens->count, tier, &pieces->model)};
    derive_pairs(&t, tokens);
    end_trials(&t);
    im_pieces_foresee(pieces, tokens);
    return true;
}

/* Leaves out the tokens that spell no bytes, which no piece can be. */
static void unspell(const im_vocabulary *spelled, const im_spellings *spellings,
                    im_vocabulary *tokens)
{
    for (size_t i = 0; i < spelled->count; i++) {
        im_bytes token = im_vocabulary_token(spelled, i);
        uint32_t id = spelled->entries[i].id;
        if ((spelled->distinct == spelled->count || im_vocabulary_find(spelled, token) == id)
            && im_spellings_read(spellings, token, &tokens->text)) {
            im_vocabulary_end_entry(tokens, id);
        }
    }
}

bool im_bpe_add_merges(im_bpe_description description, im_bpe *bpe, im_loading *loading)
{
    size_t count = description.merges->count / 2;
    bpe->merged_ids = im_alloc(count, sizeof *bpe->merged_ids);
    for (size_t rank = 0; rank < count; rank++) {
        im_bytes left = im_vocabulary_token(description.merges, 2 * rank);
        im_bytes right = im_vocabulary_token(description.merges, 2 * rank + 1);
        uint32_t left_id = im_vocabulary_find(description.tokens, left);
        uint32_t right_id = im_vocabulary_find(description.tokens, right);
        bpe->merged_ids[rank] =
            im_vocabulary_find(description.tokens, (im_bytes){left.data, left.size + right.size});
        if (left_id == IM_NO_ID || right_id == IM_NO_ID || bpe->merged_ids[rank] == IM_NO_ID) {
            return im_damaged(loading, "merge %zu needs a token that the vocabulary lacks",
                              rank + 1);
        }
        im_pairs_set(&bpe->pairs, im_pair(left_id, right_id), (uint32_t)rank);
    }
    return true;
}

static void rank_byte_pairs(im_bpe *bpe)
{
    for (size_t both = 0; both < 1 << 16; both++) {
        uint64_t pair = im_pair(bpe->byte_ids[both >> 8], bpe->byte_ids[both & 0xFF]);
        bpe->byte_pair_ranks[both] = im_pairs_rank(&bpe->pairs, pair);
    }
}

/* Takes the ids from the entries that, as pieces, would not give them. */
static void check_tokens(trial *t, bool ignore_merges, im_vocabulary_entry *entries)
{
    const uint32_t *ids = run_trial(t);
    for (size_t i = 0; i < t->count; i++) {
        if (t->bounds[i + 1] - t->bounds[i] == 1 && ids[t->bounds[i]] == t->token_ids[i]) {
            continue;
        }
        if (ignore_merges) {
            im_vocabulary_add(&t->unreachable, t->tokens[i], t->token_ids[i]);
        } else {
            entries[i].id = IM_NO_ID;
        }
    }
    t->count = 0;
}

bool im_bpe_build_from_merges(im_bpe_description description, im_simd tier, im_pieces *pieces,
                              im_loading *loading)
{
    im_spellings spellings = im_spellings_list();
    uint32_t byte_ids[256];
    for (size_t byte = 0; byte < 256; byte++) {
        uint8_t text[4];
        im_bytes spelled = im_bytes_between(text, im_utf8_put(text, spellings.characters[byte]));
        byte_ids[byte] = im_vocabulary_find(description.tokens, spelled);
        bool occurs = byte != 0xC0 && byte != 0xC1 && byte < 0xF5;
        if (byte_ids[byte] == IM_NO_ID && occurs && description.replaces_unknown) {
            return im_lacks(loading, "byte-level BPE with an unknown token in place of some bytes");
        }
    }
    size_t merges = description.merges->count / 2;
    trial t = {.pieces = pieces, .bpe = im_bpe_open(byte_ids, merges, tier, &pieces->model)};
    if (!im_bpe_add_merges(description, t.bpe, loading)) {
        return false;
    }
    rank_byte_pairs(t.bpe);
    im_vocabulary tokens = {0};
    unspell(description.tokens, &spellings, &tokens);
    for (size_t i = 0; i < tokens.count; i++) {
        add_to_trial(&t, &tokens, i);
        if (t.count == TRIAL || i + 1 == tokens.count) {
            check_tokens(&t, description.ignore_merges, tokens.entries + i + 1 - t.count);
        }
    }
    end_trials(&t);
    im_pieces_foresee(pieces, &tokens);
    im_vocabulary_free(&tokens);
    return true;
}
