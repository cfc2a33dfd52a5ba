#include "engine/tokenizer/added.h"

#include "engine/tokenizer/regex.h"
#include "engine/tokenizer/unicode.h"
#include "engine/tokenizer/utf8.h"

enum {
    SPACE = 1,
    WORD = 2
};

/* Where a token may start, or the end. */
static const uint8_t *find_candidate(const im_added_set *set, const uint8_t *at, const uint8_t *end)
{
    if (set->first_byte_count <= 1) {
        const uint8_t *found =
            set->count ? memchr(at, set->first_bytes[0], (size_t)(end - at)) : NULL;
        return found ? found : end;
    }
    for (size_t other = 16; set->first_byte_count == 2 && other == 16 && end - at >= 16;
         at += other) {
        im_lanes bytes = im_lanes_load(at);
        other = im_lanes_first(
            (im_lanes)((bytes == set->first_bytes[0]) | (bytes == set->first_bytes[1])));
    }
    while (at < end && !set->starts_with[*at]) {
        at++;
    }
    return at;
}

static bool touches_word(const im_added_set *set, im_bytes text, const uint8_t *start,
                         const uint8_t *end)
{
    return (start > text.data && set->classes[im_utf8_peek(im_utf8_back(start))] & WORD)
        || (end < text.data + text.size && set->classes[im_utf8_peek(end)] & WORD);
}

/* Takes the token that was found from `start` to walk->searched, with the spaces that it strips. */
static im_bytes take(const im_added_set *set, const im_added_token *token, const uint8_t *start,
                     im_added_walk *walk)
{
    const uint8_t *text = walk->text.data;
    const uint8_t *from = text + walk->taken;
    while (token->lstrip && start > from
           && set->classes[im_utf8_peek(im_utf8_back(start))] & SPACE) {
        start = im_utf8_back(start);
    }
    walk->taken = walk->searched;
    if (token->rstrip) {
        const uint8_t *end = text + IM_MAX(walk->searched, walk->stripped);
        while (end < text + walk->text.size && set->classes[im_utf8_peek(end)] & SPACE) {
            im_utf8_next(&end);
        }
        walk->taken = walk->stripped = (size_t)(end - text);
    }
    return im_bytes_between(from, IM_MAX(from, start));
}

uint32_t im_added_next(const im_added_set *set, im_added_walk *walk, im_bytes *before)
{
    const uint8_t *end = walk->text.data + walk->text.size;
    const uint8_t *at = walk->text.data + walk->searched;
    for (const uint8_t *start; (start = find_candidate(set, at, end)) < end;) {
        at = start;
        uint32_t number = im_trie_longest(&set->trie, IM_TRIE_ROOT, &at, end);
        if (number == IM_NO_ID) {
            at++;
        } else if (!set->tokens[number].single_word || !touches_word(set, walk->text, start, at)) {
            walk->searched = (size_t)(at - walk->text.data);
            *before = take(set, &set->tokens[number], start, walk);
            return set->tokens[number].id;
        }
    }
    *before = im_bytes_between(walk->text.data + walk->taken, end);
    return IM_NO_ID;
}

static void add_token(im_added_set *set, im_vocabulary *contents, im_bytes content,
                      im_added_token token)
{
    im_vocabulary_add(contents, content, (uint32_t)set->count);
    *IM_PUSH(set->tokens, set->count) = token;
    if (!set->starts_with[content.data[0]]) {
        set->starts_with[content.data[0]] = true;
        set->first_bytes[set->first_byte_count++ % 2] = content.data[0];
    }
    if (!set->classes && (token.single_word || token.lstrip || token.rstrip)) {
        set->classes = im_unicode_table();
        im_unicode_paint(set->classes, &im_unicode_space, SPACE);
        im_unicode_paint(set->classes, &im_unicode_word, WORD);
    }
}

typedef struct {
    im_vocabulary written; /* every token's content, with its place in the list as its id */
    im_vocabulary raw, normalized;
    uint32_t *ids; /* by the last place that has the content; one more than the id */
} reading;

static bool list_contents(const json_t *descriptions, reading *r, im_loading *loading)
{
    size_t count = json_array_size(descriptions);
    if (count >= IM_NO_ID) {
        return im_lacks(loading, "room for %zu added tokens", count);
    }
    for (size_t i = 0; i < count; i++) {
        const json_t *content = json_object_get(json_array_get(descriptions, i), "content");
        if (!json_is_string(content)) {
            return im_damaged(loading, "added token %zu has no content", i + 1);
        }
        im_vocabulary_add(&r->written, im_json_bytes(content), (uint32_t)i);
    }
    im_vocabulary_index(&r->written);
    r->ids = im_alloc(count, sizeof *r->ids);
    return true;
}

static bool assign_ids(reading *r, const im_vocabulary *vocabulary, size_t size,
                       im_added_tokens *added, im_loading *loading)
{
    for (size_t i = 0; i < r->written.count; i++) {
        im_bytes content = im_vocabulary_token(&r->written, i);
        uint32_t *slot = &r->ids[im_vocabulary_find(&r->written, content)];
        if (content.size && !*slot) {
            uint32_t known = im_vocabulary_find(vocabulary, content);
            *slot = (known == IM_NO_ID ? (uint32_t)size++ : known) + 1;
            added->id_limit = IM_MAX(added->id_limit, *slot);
        }
    }
    return added->id_limit <= IM_NO_ID || im_lacks(loading, "room for ids over %d", IM_NO_ID - 1);
}

static bool sort_tokens(const json_t *descriptions, reading *r, im_normalizer *normalizer,
                        im_added_tokens *added, im_loading *loading)
{
    for (size_t i = 0; i < r->written.count; i++) {
        const json_t *description = json_array_get(descriptions, i);
        im_bytes content = im_vocabulary_token(&r->written, i);
        if (!r->ids[i]) {
            continue;
        }
        im_added_token token = {r->ids[i] - 1, im_json_flag(description, "single_word"),
                                im_json_flag(description, "lstrip"),
                                im_json_flag(description, "rstrip")};
        if (!im_json_flag(description, "normalized")) {
            add_token(&added->raw, &r->raw, content, token);
        } else if (!im_normalizer_apply(normalizer, &content, loading->err)) {
            return false;
        } else if (content.size == 0) {
            return im_lacks(loading, "added tokens that normalise to nothing");
        } else {
            add_token(&added->normalized, &r->normalized, content, token);
        }
        im_vocabulary_add(im_json_flag(description, "special") ? &added->special : &added->plain,
                          content, token.id);
    }
    im_vocabulary_index(&r->normalized);
    return r->normalized.distinct == r->normalized.count
        || im_lacks(loading, "added tokens that normalise to the same text");
}

bool im_added_read(const json_t *descriptions, const im_vocabulary *vocabulary, size_t size,
                   im_normalizer *normalizer, im_added_tokens *added, im_loading *loading)
{
    reading r = {0};
    bool ok = (!descriptions || json_is_array(descriptions)
               || im_damaged(loading, "added_tokens is not a list"))
           && list_contents(descriptions, &r, loading)
           && assign_ids(&r, vocabulary, size, added, loading)
           && sort_tokens(descriptions, &r, normalizer, added, loading)
           && im_trie_build(&added->raw.trie, &r.raw, loading)
           && im_trie_build(&added->normalized.trie, &r.normalized, loading);
    im_vocabulary_free(&r.written);
    im_vocabulary_free(&r.raw);
    im_vocabulary_free(&r.normalized);
    free(r.ids);
    return ok;
}

static void free_set(im_added_set *set)
{
    free(set->tokens);
    free(set->classes);
    im_trie_free(&set->trie);
}

void im_added_free(im_added_tokens *added)
{
    free_set(&added->raw);
    free_set(&added->normalized);
    im_vocabulary_free(&added->plain);
    im_vocabulary_free(&added->special);
}
