#include "engine/tokenizer/normalizer.h"

#include "base/str.h"
#include "engine/tokenizer/characters.h"
#include "engine/tokenizer/regex.h"
#include "engine/tokenizer/unicode.h"
#include "engine/tokenizer/utf8.h"

enum {
    MOST_GROWTH = 32,
    MOST_BYTES = 768 << 20,
};

typedef enum {
    CHARACTERS,
    NORMAL_FORM,
    REPLACE,
    PREPEND,
    STRIP,
} step_kind;

typedef struct im_normalizer_step {
    step_kind kind;
    uint8_t *table;   /* the characters to strip */
    bool left, right; /* the ends to strip */
    im_normal_form form;
    im_characters characters;
    im_regex *regex;
    im_scratch content;
} step;

static im_bytes strip(const step *s, im_bytes text)
{
    const uint8_t *start = text.data;
    const uint8_t *end = start + text.size;
    while (s->left && start < end && s->table[im_utf8_peek(start)]) {
        im_utf8_next(&start);
    }
    while (s->right && start < end && s->table[im_utf8_peek(im_utf8_back(end))]) {
        end = im_utf8_back(end);
    }
    return im_bytes_between(start, end);
}

static bool apply_step(step *s, im_bytes *text, size_t limit, im_scratch *out, im_error *err)
{
    bool ok = true;
    switch (s->kind) {
    case STRIP: *text = strip(s, *text); return true;
    case NORMAL_FORM: *text = im_normal_form_apply(&s->form, *text, out); return true;
    case CHARACTERS: im_characters_apply(&s->characters, *text, limit, out); break;
    case REPLACE:
        ok = im_regex_replace(s->regex, *text, im_scratch_bytes(&s->content), limit, out, err);
        break;
    case PREPEND:
        im_scratch_add(out, s->content.data, s->content.size);
        im_scratch_add(out, text->data, text->size);
        break;
    }
    *text = im_scratch_bytes(out);
    return ok;
}

bool im_normalizer_apply(im_normalizer *normalizer, im_bytes *text, im_error *err)
{
    size_t limit = IM_MIN(MOST_GROWTH * text->size + 1024, MOST_BYTES);
    size_t turn = 0;
    for (size_t i = 0; i < normalizer->count && text->size; i++) {
        im_scratch *out = &normalizer->buffers[turn];
        out->size = 0;
        if (!apply_step(&normalizer->steps[i], text, limit, out, err)) {
            return false;
        }
        if (text->size > limit) {
            return im_fail(err,
                           "the tokenizer's normalizer makes the text over %d times as long, "
                           "or over 768 MB; check the file, or use shorter texts",
                           MOST_GROWTH);
        }
        turn ^= out->size > 0;
    }
    return true;
}

static step *add_step(im_normalizer *normalizer, step_kind kind)
{
    step *s = IM_PUSH(normalizer->steps, normalizer->count);
    s->kind = kind;
    return s;
}

static im_characters *add_edits(im_normalizer *normalizer)
{
    im_characters *characters = &add_step(normalizer, CHARACTERS)->characters;
    characters->edits = im_unicode_table();
    return characters;
}

static void add_bert_step(const json_t *description, im_normalizer *normalizer)
{
    bool lowercase = im_json_flag(description, "lowercase");
    const json_t *strip_accents = json_object_get(description, "strip_accents");
    im_characters *characters = add_edits(normalizer);
    uint8_t *table = characters->edits;
    if (im_json_flag(description, "clean_text")) {
        im_unicode_paint(table, &im_unicode_control, IM_EDIT_DROP);
        im_unicode_paint(table, &im_unicode_space, IM_EDIT_BLANK);
    }
    if (im_json_flag(description, "handle_chinese_chars")) {
        im_unicode_paint(table, &im_unicode_chinese, IM_EDIT_PAD);
    }
    if (json_is_boolean(strip_accents) ? json_is_true(strip_accents) : lowercase) {
        im_normal_form_init(&characters->decomposition, false, false);
        table = characters->later_edits = im_unicode_table();
        im_unicode_paint(table, &im_unicode_accent, IM_EDIT_DROP);
    }
    if (lowercase) {
        im_unicode_paint(table, &im_unicode_capital, IM_EDIT_LOWER);
    }
}

static bool read_content(const json_t *description, const char *key, step *s, im_loading *loading)
{
    const json_t *content = json_object_get(description, key);
    im_scratch_add(&s->content, json_string_value(content), json_string_length(content));
    return json_is_string(content) || im_damaged(loading, "a normalizer has no \"%s\"", key);
}

/* False if the type is none of those that cannot fail. */
static bool add_plain_steps(const char *type, const json_t *description, im_normalizer *normalizer)
{
    static const char *const forms[] = {"NFD", "NFC", "NFKD", "NFKC"};
    for (size_t i = 0; i < IM_COUNT(forms); i++) {
        if (im_str_equal(type, forms[i])) {
            im_normal_form_init(&add_step(normalizer, NORMAL_FORM)->form, i / 2, i % 2);
            return true;
        }
    }
    if (im_str_equal(type, "BertNormalizer")) {
        add_bert_step(description, normalizer);
    } else if (im_str_equal(type, "Lowercase")) {
        im_unicode_paint(add_edits(normalizer)->edits, &im_unicode_capital, IM_EDIT_LOWER);
    } else if (im_str_equal(type, "StripAccents")) {
        im_unicode_paint(add_edits(normalizer)->edits, &im_unicode_mark, IM_EDIT_DROP);
    } else if (im_str_equal(type, "Strip")) {
        step *s = add_step(normalizer, STRIP);
        s->left = im_json_flag(description, "strip_left");
        s->right = im_json_flag(description, "strip_right");
        s->table = im_unicode_table();
        im_unicode_paint(s->table, &im_unicode_space, 1);
    } else {
        return false;
    }
    return true;
}

static bool read_sequence(const json_t *parts, im_normalizer *normalizer, im_loading *loading)
{
    bool ok = json_is_array(parts) || im_damaged(loading, "a Sequence has no \"normalizers\"");
    for (size_t i = 0; ok && i < json_array_size(parts); i++) {
        ok = im_normalizer_read(json_array_get(parts, i), normalizer, loading);
    }
    return ok;
}

bool im_normalizer_read(const json_t *description, im_normalizer *normalizer, im_loading *loading)
{
    const char *type = im_json_text(description, "type", NULL);
    if (!type) {
        return !description || json_is_null(description)
            || im_damaged(loading, "a normalizer has no type");
    }
    if (normalizer->count >= IM_MOST_STEPS) {
        return im_lacks(loading, "room for over %d normalizers", IM_MOST_STEPS);
    }
    if (im_str_equal(type, "Sequence")) {
        return read_sequence(json_object_get(description, "normalizers"), normalizer, loading);
    }
    if (im_str_equal(type, "Precompiled")) {
        im_bytes base64 = im_json_bytes(json_object_get(description, "precompiled_charsmap"));
        return im_charsmap_open(base64, &add_step(normalizer, CHARACTERS)->characters.map, loading);
    }
    if (im_str_equal(type, "Replace")) {
        step *s = add_step(normalizer, REPLACE);
        return read_content(description, "content", s, loading)
            && im_regex_open(json_object_get(description, "pattern"), &s->regex, loading);
    }
    if (im_str_equal(type, "Prepend")) {
        return read_content(description, "prepend", add_step(normalizer, PREPEND), loading);
    }
    return add_plain_steps(type, description, normalizer)
        || im_lacks(loading, "the normalizer %s", type);
}

void im_normalizer_free(im_normalizer *normalizer)
{
    for (size_t i = 0; i < normalizer->count; i++) {
        step *s = &normalizer->steps[i];
        free(s->table);
        im_normal_form_free(&s->form);
        im_characters_free(&s->characters);
        im_regex_close(s->regex);
        im_scratch_free(&s->content);
    }
    free(normalizer->steps);
    im_scratch_free(&normalizer->buffers[0]);
    im_scratch_free(&normalizer->buffers[1]);
}
