#include "engine/tokenizer/normalizer.h"

#include "base/str.h"
#include "engine/tokenizer/charsmap.h"
#include "engine/tokenizer/forms.h"
#include "engine/tokenizer/regex.h"
#include "engine/tokenizer/unicode.h"
#include "engine/tokenizer/utf8.h"

/* What a step does to single characters, and the bits of its table. */
enum {
    DROP = 1 << 0,
    BLANK = 1 << 1, /* becomes a space */
    PAD = 1 << 2,   /* gets a space on either side */
    LOWER = 1 << 3,
};

enum {
    DOTTED_CAPITAL_I = 0x130,
    DOT_ABOVE = 0x307,
    MOST_GROWTH = 32,
    MOST_BYTES = 768 << 20,
};

typedef enum {
    EDIT_CHARACTERS,
    NORMAL_FORM,
    CHARACTER_MAP,
    REPLACE,
    PREPEND,
    STRIP,
} step_kind;

typedef struct im_normalizer_step {
    step_kind kind;
    uint8_t *table;
    bool left, right; /* the ends to strip */
    im_normal_form form;
    im_charsmap map;
    im_regex *regex;
    im_scratch content;
} step;

/* Edits up to 16 bytes of ASCII, stopping at a control character that is to be dropped. */
IM_ALWAYS_INLINE size_t edit_ascii(const uint8_t *at, uint8_t *out, im_lanes cleans,
                                   im_lanes lowers)
{
    im_lanes bytes = im_lanes_load(at);
    im_lanes blank = (im_lanes)((bytes == '\n') | (bytes == '\t') | (bytes == '\r')) & cleans;
    im_lanes control = (im_lanes)((bytes < ' ') | (bytes == 0x7F)) & cleans & ~blank;
    im_lanes capital = (im_lanes)((bytes >= 'A') & (bytes <= 'Z')) & lowers;
    im_lanes edited = (bytes & ~blank) | ((blank | capital) & 0x20);
    memcpy(out, &edited, sizeof edited);
    return im_lanes_first(bytes | control);
}

static uint8_t *put_edited(uint8_t *out, uint32_t code, int edit)
{
    if (edit & DROP) {
        return out;
    }
    if (edit & PAD) {
        *out++ = ' ';
    }
    out = im_utf8_put(out, edit & BLANK ? ' ' : edit & LOWER ? im_unicode_lowercase(code) : code);
    if (edit & LOWER && code == DOTTED_CAPITAL_I) {
        out = im_utf8_put(out, DOT_ABOVE);
    }
    if (edit & PAD) {
        *out++ = ' ';
    }
    return out;
}

static void edit_characters(const uint8_t *table, im_bytes text, im_scratch *result)
{
    const im_lanes cleans = (im_lanes){0} - (uint8_t)(table[0] != 0);
    const im_lanes lowers = (im_lanes){0} - (uint8_t)(table['A'] != 0);
    const uint8_t *end = text.data + text.size;
    uint8_t *out = im_scratch_room(result, 2 * text.size);
    for (const uint8_t *at = text.data; at < end;) {
        size_t plain = *at < 0x80 && end - at >= 16 ? edit_ascii(at, out, cleans, lowers) : 0;
        at += plain;
        out += plain;
        if (plain == 0) {
            const uint8_t *start = at;
            uint32_t code = im_utf8_next(&at);
            if (table[code] || end - start < 4) {
                out = put_edited(out, code, table[code]);
            } else {
                memcpy(out, start, 4);
                out += at - start;
            }
        }
    }
    im_scratch_end_at(result, out);
}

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

static bool replace(const step *s, im_bytes text, size_t limit, im_scratch *out, im_error *err)
{
    im_matches matches = {.text = text};
    do {
        size_t done = matches.end;
        if (!im_regex_next(s->regex, &matches, err)) {
            return false;
        }
        im_scratch_add(out, text.data + done, (matches.found ? matches.start : text.size) - done);
        im_scratch_add(out, s->content.data, matches.found ? s->content.size : 0);
    } while (matches.found && out->size <= limit);
    return true;
}

static bool apply_step(step *s, im_bytes *text, size_t limit, im_scratch *out, im_error *err)
{
    bool ok = true;
    switch (s->kind) {
    case STRIP: *text = strip(s, *text); return true;
    case NORMAL_FORM: *text = im_normal_form_apply(&s->form, *text, out); return true;
    case EDIT_CHARACTERS: edit_characters(s->table, *text, out); break;
    case CHARACTER_MAP: im_charsmap_apply(&s->map, *text, limit, out); break;
    case REPLACE: ok = replace(s, *text, limit, out, err); break;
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
    s->table = kind == EDIT_CHARACTERS || kind == STRIP ? im_unicode_table() : NULL;
    return s;
}

static void add_bert_steps(const json_t *description, im_normalizer *normalizer)
{
    bool lowercase = im_json_flag(description, "lowercase");
    const json_t *strip_accents = json_object_get(description, "strip_accents");
    uint8_t *table = add_step(normalizer, EDIT_CHARACTERS)->table;
    if (im_json_flag(description, "clean_text")) {
        im_unicode_paint(table, &im_unicode_control, DROP);
        im_unicode_paint(table, &im_unicode_space, BLANK);
    }
    if (im_json_flag(description, "handle_chinese_chars")) {
        im_unicode_paint(table, &im_unicode_chinese, PAD);
    }
    if (json_is_boolean(strip_accents) ? json_is_true(strip_accents) : lowercase) {
        im_normal_form_init(&add_step(normalizer, NORMAL_FORM)->form, false, false);
        table = add_step(normalizer, EDIT_CHARACTERS)->table;
        im_unicode_paint(table, &im_unicode_accent, DROP);
    }
    if (lowercase) {
        im_unicode_paint(table, &im_unicode_capital, LOWER);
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
        add_bert_steps(description, normalizer);
    } else if (im_str_equal(type, "Lowercase")) {
        im_unicode_paint(add_step(normalizer, EDIT_CHARACTERS)->table, &im_unicode_capital, LOWER);
    } else if (im_str_equal(type, "StripAccents")) {
        im_unicode_paint(add_step(normalizer, EDIT_CHARACTERS)->table, &im_unicode_mark, DROP);
    } else if (im_str_equal(type, "Strip")) {
        step *s = add_step(normalizer, STRIP);
        s->left = im_json_flag(description, "strip_left");
        s->right = im_json_flag(description, "strip_right");
        im_unicode_paint(s->table, &im_unicode_space, DROP);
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
        return im_charsmap_open(base64, &add_step(normalizer, CHARACTER_MAP)->map, loading);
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
        im_charsmap_free(&s->map);
        im_regex_close(s->regex);
        im_scratch_free(&s->content);
    }
    free(normalizer->steps);
    im_scratch_free(&normalizer->buffers[0]);
    im_scratch_free(&normalizer->buffers[1]);
}
