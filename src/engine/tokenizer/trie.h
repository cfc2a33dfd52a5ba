/* A vocabulary as a tree of characters, for finding every token that starts a text. A node's place
 * in the table is a hash of its whole path, so the processor can fetch it ahead of its parent. */
#pragma once

#include "engine/tokenizer/loading.h"
#include "engine/tokenizer/vocabulary.h"

typedef struct {
    uint64_t link; /* from the top: the parent, the character, and the id or IM_NO_ID */
    /* The bits of the characters that may follow. A search for one that does not would land on
     * memory that no other search keeps in the processor's cache. */
    uint64_t children;
} im_trie_node;

typedef struct {
    im_trie_node *nodes;
    int bits;
} im_trie;

typedef struct {
    uint64_t hash;
    uint64_t node; /* 1 at the root, and else two more than its place */
} im_trie_cursor;

#define IM_TRIE_ROOT ((im_trie_cursor){0, 1})

/* The tokens are UTF-8. Of equal tokens the last counts. */
bool im_trie_build(im_trie *trie, const im_vocabulary *vocabulary, im_loading *loading);
void im_trie_free(im_trie *trie);

static inline uint32_t im_trie_id(const im_trie_node *node)
{
    return (uint32_t)node->link & IM_NO_ID;
}

static inline uint64_t im_trie_child_bit(uint32_t code)
{
    return (uint64_t)1 << code % 64;
}

/* Moves down by one character. The node's link is zero if no token goes on that way. */
IM_ALWAYS_INLINE im_trie_node *im_trie_step(const im_trie *trie, im_trie_cursor *cursor,
                                            uint32_t code)
{
    uint64_t edge = cursor->node << 21 | code;
    cursor->hash = (cursor->hash + code + 1) * 0x9E3779B97F4A7C15U;
    size_t place = cursor->hash >> (64 - trie->bits);
    while (trie->nodes[place].link >> IM_ID_BITS != edge && trie->nodes[place].link) {
        place = (place + 1) & (((size_t)1 << trie->bits) - 1);
    }
    cursor->node = place + 2;
    return &trie->nodes[place];
}

/* The id of the longest token that goes on from the cursor into the text, which is moved past it;
 * or IM_NO_ID. */
uint32_t im_trie_longest(const im_trie *trie, im_trie_cursor cursor, const uint8_t **text,
                         const uint8_t *end);
