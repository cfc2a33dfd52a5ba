#include "engine/tokenizer/trie.h"

#include "engine/tokenizer/utf8.h"

enum {
    MOST_BITS = 22
};

/* False when the table gets more than half full. */
static bool fill(im_trie *trie, const im_vocabulary *vocabulary)
{
    size_t room = (size_t)1 << (trie->bits - 1);
    for (size_t i = 0; i < vocabulary->count; i++) {
        im_bytes token = im_vocabulary_token(vocabulary, i);
        im_trie_cursor cursor = IM_TRIE_ROOT;
        im_trie_node *node = NULL;
        for (const uint8_t *at = token.data; at < token.data + token.size;) {
            uint32_t code = im_utf8_next(&at);
            uint64_t edge = cursor.node << 21 | code;
            if (node) {
                node->children |= im_trie_child_bit(code);
            }
            node = im_trie_step(trie, &cursor, code);
            if (!node->link) {
                if (room-- == 0) {
                    return false;
                }
                node->link = edge << IM_ID_BITS | IM_NO_ID;
            }
        }
        if (node) {
            node->link = (node->link & ~(uint64_t)IM_NO_ID) | vocabulary->entries[i].id;
        }
    }
    return true;
}

bool im_trie_build(im_trie *trie, const im_vocabulary *vocabulary, im_loading *loading)
{
    trie->bits = 4;
    while (trie->bits < MOST_BITS && (size_t)1 << trie->bits < 4 * vocabulary->count) {
        trie->bits++;
    }
    for (; trie->bits <= MOST_BITS; trie->bits++) {
        size_t bytes = sizeof(im_trie_node) << trie->bits;
        trie->nodes = memset(im_scratch_alloc(bytes), 0, bytes);
        if (fill(trie, vocabulary)) {
            return true;
        }
        im_trie_free(trie);
    }
    return im_lacks(loading, "room for tokens with over %d distinct prefixes",
                    1 << (MOST_BITS - 1));
}

void im_trie_free(im_trie *trie)
{
    free(trie->nodes);
    trie->nodes = NULL;
}

uint32_t im_trie_longest(const im_trie *trie, im_trie_cursor cursor, const uint8_t **text,
                         const uint8_t *end)
{
    uint32_t id = IM_NO_ID;
    const uint8_t *after = *text;
    uint64_t children = UINT64_MAX;
    for (const uint8_t *at = after; at < end;) {
        uint32_t code = im_utf8_next(&at);
        const im_trie_node *node =
            children & im_trie_child_bit(code) ? im_trie_step(trie, &cursor, code) : NULL;
        if (!node || !node->link) {
            break;
        }
        children = node->children;
        bool is_token = im_trie_id(node) != IM_NO_ID;
        id = is_token ? im_trie_id(node) : id;
        after = is_token ? at : after;
    }
    *text = after;
    return id;
}
