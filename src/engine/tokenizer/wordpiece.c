/* WordPiece: the longest token first, and the unknown token for a word that cannot be finished. */
#include "engine/tokenizer/subwords.h"
#include "engine/tokenizer/trie.h"
#include "engine/tokenizer/utf8.h"

typedef struct {
    im_trie trie;
    im_trie_cursor continuation; /* no node has it as its parent when no token has the prefix */
    uint32_t unknown_id;
    size_t longest_word;
} wordpiece;

static bool too_long(const wordpiece *model, im_bytes word)
{
    size_t characters = 0;
    for (size_t i = 0; word.size > model->longest_word && i < word.size; i++) {
        characters += !im_utf8_continues(word.data[i]);
    }
    return characters > model->longest_word;
}

static bool add_known_word(const wordpiece *model, im_bytes word, im_scratch *ids)
{
    uint32_t *out = im_scratch_room(ids, word.size * sizeof *out);
    im_trie_cursor from = IM_TRIE_ROOT;
    const uint8_t *end = word.data + word.size;
    for (const uint8_t *at = word.data; at < end; from = model->continuation) {
        *out = im_trie_longest(&model->trie, from, &at, end);
        if (*out++ == IM_NO_ID) {
            return false;
        }
    }
    im_scratch_end_at(ids, out);
    return true;
}

static void encode(void *state, const im_bytes *pieces, size_t count, im_scratch *ids,
                   uint32_t *ends)
{
    const wordpiece *model = state;
    for (size_t i = 0; i < count; i++) {
        if (too_long(model, pieces[i]) || !add_known_word(model, pieces[i], ids)) {
            im_scratch_add_id(ids, model->unknown_id);
        }
        ends[i] = (uint32_t)(ids->size / sizeof(uint32_t));
    }
}

static void close_model(void *state)
{
    im_trie_free(&((wordpiece *)state)->trie);
    free(state);
}

bool im_wordpiece_open(const im_vocabulary *vocabulary, im_wordpiece_settings settings,
                       im_subwords *model, im_loading *loading)
{
    wordpiece *state = im_alloc(1, sizeof *state);
    *state = (wordpiece){{0}, IM_TRIE_ROOT, settings.unknown_id, settings.longest_word};
    *model = (im_subwords){state, encode, close_model};
    if (!im_trie_build(&state->trie, vocabulary, loading)) {
        return false;
    }
    const uint8_t *end = settings.continuation.data + settings.continuation.size;
    for (const uint8_t *at = settings.continuation.data; at < end;) {
        im_trie_step(&state->trie, &state->continuation, im_utf8_next(&at));
    }
    return true;
}
