#include "engine/tokenizer/bpe_characters.h"

#include "engine/tokenizer/bpe_long.h"
#include "engine/tokenizer/utf8.h"

#include <stdio.h>

enum {
    USUAL_MARK = 0x2581 /* what a normaliser puts for a space, where Metaspace does not */
};

typedef struct {
    im_bpe bpe; /* its byte_ids are the tokens to fall back on */
    im_vocabulary characters;
    im_bpe_fallback fallback;
    im_metaspace metaspace;
    im_scratch word, symbols, work;
} model;

static bool add_bytes(model *m, im_bytes character)
{
    for (size_t i = 0; i < character.size; i++) {
        if (m->bpe.byte_ids[character.data[i]] == IM_NO_ID) {
            return false;
        }
    }
    for (size_t i = 0; i < character.size; i++) {
        im_scratch_add_id(&m->symbols, m->bpe.byte_ids[character.data[i]]);
    }
    return true;
}

/* As in the reference, an unknown token waits for the next character that has a token of its own,
 * so it follows any bytes that come between. */
static void list_symbols(model *m, im_bytes word)
{
    bool waiting = false;
    m->symbols.size = 0;
    for (const uint8_t *at = word.data; at < word.data + word.size;) {
        const uint8_t *start = at;
        im_utf8_next(&at);
        uint32_t id = im_vocabulary_find(&m->characters, im_bytes_between(start, at));
        if (id == IM_NO_ID && add_bytes(m, im_bytes_between(start, at))) {
            continue;
        }
        if (waiting && (id != IM_NO_ID || !m->fallback.fuses_unknown)) {
            im_scratch_add_id(&m->symbols, m->fallback.unknown_id);
        }
        im_scratch_add_id(&m->symbols, id);
        waiting = id == IM_NO_ID;
    }
    im_scratch_add_id(&m->symbols, waiting ? m->fallback.unknown_id : IM_NO_ID);
}

static void add_character(im_scratch *text, uint32_t code)
{
    im_scratch_end_at(text, im_utf8_put(im_scratch_room(text, 4), code));
}

/* The next word of a piece, as Metaspace would hand it on. */
static im_bytes next_word(model *m, const uint8_t **text, const uint8_t *end)
{
    m->word.size = 0;
    for (const uint8_t *next = *text; *text < end; *text = next) {
        uint32_t code = im_utf8_next(&next);
        bool is_mark = m->metaspace.used && (code == ' ' || code == m->metaspace.mark);
        if (is_mark && m->word.size && m->metaspace.splits) {
            break;
        }
        if (m->word.size == 0 && !is_mark && m->metaspace.prefixes) {
            add_character(&m->word, m->metaspace.mark);
        }
        add_character(&m->word, is_mark ? m->metaspace.mark : code);
    }
    return im_scratch_bytes(&m->word);
}

static void encode_word(model *m, im_bytes word, im_scratch *ids)
{
    uint32_t whole = im_vocabulary_find(&m->bpe.whole, word);
    if (whole != IM_NO_ID) {
        im_scratch_add_id(ids, whole);
        return;
    }
    list_symbols(m, word);
    im_bpe_merge_ids(&m->bpe, (const uint32_t *)m->symbols.data, m->symbols.size / sizeof(uint32_t),
                     &m->work, ids);
}

static void encode(void *state, const im_bytes *pieces, size_t count, im_scratch *ids,
                   uint32_t *ends)
{
    for (size_t i = 0; i < count; i++) {
        const uint8_t *end = pieces[i].data + pieces[i].size;
        for (const uint8_t *at = pieces[i].data; at < end;) {
            encode_word(state, next_word(state, &at, end), ids);
        }
        ends[i] = (uint32_t)(ids->size / sizeof(uint32_t));
    }
}

static void close_model(void *state)
{
    model *m = state;
    im_pairs_free(&m->bpe.pairs);
    im_vocabulary_free(&m->bpe.whole);
    im_vocabulary_free(&m->characters);
    im_scratch_free(&m->word);
    im_scratch_free(&m->symbols);
    im_scratch_free(&m->work);
    free(m->bpe.merged_ids);
    free(m);
}

static void list_tokens(model *m, im_bpe_description description)
{
    for (size_t i = 0; i < description.tokens->count; i++) {
        im_bytes token = im_vocabulary_token(description.tokens, i);
        uint32_t id = description.tokens->entries[i].id;
        if (token.size && im_utf8_back(token.data + token.size) == token.data) {
            im_vocabulary_add(&m->characters, token, id);
        }
        if (description.ignore_merges) {
            im_vocabulary_add(&m->bpe.whole, token, id);
        }
    }
    im_vocabulary_index(&m->characters);
    im_vocabulary_index(&m->bpe.whole);
    for (unsigned byte = 0; byte < 256; byte++) {
        char name[8];
        im_bytes token = {(uint8_t *)name, (size_t)snprintf(name, sizeof name, "<0x%02X>", byte)};
        m->bpe.byte_ids[byte] =
            m->fallback.byte_fallback ? im_vocabulary_find(description.tokens, token) : IM_NO_ID;
    }
}

static bool has_token(const model *m, uint32_t code)
{
    uint8_t text[4];
    return im_vocabulary_find(&m->characters, im_bytes_between(text, im_utf8_put(text, code)))
        != IM_NO_ID;
}

static bool knows_every_character(const model *m)
{
    for (uint32_t byte = 0; byte < 0xF5; byte++) {
        if (m->bpe.byte_ids[byte] == IM_NO_ID && byte != 0xC0 && byte != 0xC1
            && (byte >= 0x80 || !has_token(m, byte))) {
            return false;
        }
    }
    return true;
}

/* A mark may start a word unless some merge joins it to the character before. */
static void cut_into_words(const model *m, const im_vocabulary *merges, im_splitter *splitter)
{
    uint32_t mark = m->metaspace.used ? m->metaspace.mark : USUAL_MARK;
    if (m->bpe.whole.count || !has_token(m, mark) || !knows_every_character(m)) {
        return;
    }
    uint8_t *classes = im_splitter_add_words(splitter);
    uint8_t starts = IM_WORD_STARTS;
    for (size_t i = 0; i + 1 < merges->count; i += 2) {
        im_bytes left = im_vocabulary_token(merges, i);
        im_bytes right = im_vocabulary_token(merges, i + 1);
        if (left.size && right.size && im_utf8_peek(right.data) == mark) {
            const uint8_t *end = left.data + left.size;
            classes[im_utf8_peek(im_utf8_back(end))] = IM_WORD_JOINS;
            /* A byte's token does not end as the character that it stands for does. */
            starts = left.size >= 6 && memcmp(end - 6, "<0x", 3) == 0 ? 0 : starts;
        }
    }
    classes[mark] |= starts;
    if (m->metaspace.used) {
        classes[' '] = classes[mark];
    }
}

bool im_bpe_characters_open(im_bpe_description description, im_bpe_fallback fallback,
                            im_splitter *splitter, im_subwords *subwords, im_loading *loading)
{
    model *m = im_alloc(1, sizeof *m);
    *subwords = (im_subwords){m, encode, close_model};
    m->fallback = fallback;
    m->metaspace = splitter->metaspace;
    im_pairs_init(&m->bpe.pairs, description.merges->count / 2);
    list_tokens(m, description);
    cut_into_words(m, description.merges, splitter);
    return im_bpe_add_merges(description, &m->bpe, loading);
}
