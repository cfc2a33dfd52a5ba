/* The "added_tokens" of a tokenizer.json, which are cut out of a text before anything else sees it:
 * some from the text as it was given, and the others once it is normalised. */
#pragma once

#include "engine/tokenizer/normalizer.h"
#include "engine/tokenizer/trie.h"

typedef struct {
    uint32_t id;
    bool single_word, lstrip, rstrip;
} im_added_token;

/* Zero is empty. */
typedef struct {
    im_added_token *tokens;
    size_t count;
    im_trie trie; /* its ids number the tokens */
    bool starts_with[256];
    uint8_t first_bytes[2];
    size_t first_byte_count; /* how many there are, which may be more than are listed */
    uint8_t *classes;
} im_added_set;

typedef struct {
    im_added_set raw, normalized;
    size_t id_limit;
    im_vocabulary plain, special; /* their contents and ids, for decoding */
} im_added_tokens;

/* As in the reference, a token has its id in the vocabulary, which is indexed and counts `size`
 * tokens, or else the next free id; the id that is written beside it is not read. */
bool im_added_read(const json_t *descriptions, const im_vocabulary *vocabulary, size_t size,
                   im_normalizer *normalizer, im_added_tokens *added, im_loading *loading);
void im_added_free(im_added_tokens *added);

/* A walk over a text. Zero the rest to begin. */
typedef struct {
    im_bytes text;
    size_t searched, taken, stripped;
} im_added_walk;

/* Gives the ordinary text up to the next token, and returns that token's id; IM_NO_ID at the end.
 */
uint32_t im_added_next(const im_added_set *set, im_added_walk *walk, im_bytes *before);
