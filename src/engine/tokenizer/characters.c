#include "engine/tokenizer/characters.h"

#include "engine/tokenizer/unicode.h"
#include "engine/tokenizer/utf8.h"

enum {
    DOTTED_CAPITAL_I = 0x130,
    DOT_ABOVE = 0x307,
    ENTRY_BITS = 15,
    RESULT_BYTES = 10,
    ALWAYS = 4,    /* the reach of a character that cannot be remembered */
    STRETCH = 512, /* lines are taken together until they have so many bytes */
};

typedef struct {
    uint8_t result[RESULT_BYTES], size;
    uint8_t reach; /* after a character of up to so many bytes, the result may be another */
    uint32_t tag;  /* the character's bytes, inverted so that zero is no character */
} entry;

typedef struct im_character_memo {
    entry entries[1 << ENTRY_BITS];
    im_lanes blanks, lowers; /* all ones where edit_ascii is to do that */
    bool has_plain_ascii;    /* it then gives the right results */
} memo;

static uint8_t *put_edited(uint8_t *out, uint32_t code, int edit)
{
    if (edit & IM_EDIT_DROP) {
        return out;
    }
    if (edit & IM_EDIT_PAD) {
        *out++ = ' ';
    }
    out = im_utf8_put(out, edit & IM_EDIT_BLANK   ? ' '
                           : edit & IM_EDIT_LOWER ? im_unicode_lowercase(code)
                                                  : code);
    if (edit & IM_EDIT_LOWER && code == DOTTED_CAPITAL_I) {
        out = im_utf8_put(out, DOT_ABOVE);
    }
    if (edit & IM_EDIT_PAD) {
        *out++ = ' ';
    }
    return out;
}

static void edit(const uint8_t *edits, im_bytes text, im_scratch *result)
{
    uint8_t *out = im_scratch_room(result, 2 * text.size);
    for (const uint8_t *at = text.data; at < text.data + text.size;) {
        uint32_t code = im_utf8_next(&at);
        out = put_edited(out, code, edits[code]);
    }
    im_scratch_end_at(result, out);
}

static im_bytes decompose(im_characters *c, im_bytes text)
{
    c->decomposed.size = 0;
    return im_normal_form_apply(&c->decomposition, text, &c->decomposed);
}

static void work_out(im_characters *c, im_bytes text, size_t limit, im_scratch *out)
{
    if (!c->edits) {
        im_charsmap_apply(&c->map, text, limit, out);
    } else if (!c->later_edits) {
        edit(c->edits, text, out);
    } else {
        c->edited.size = 0;
        edit(c->edits, text, &c->edited);
        edit(c->later_edits, decompose(c, im_scratch_bytes(&c->edited)), out);
    }
}

static entry learn(im_characters *c, im_bytes character, uint32_t tag)
{
    c->learnt.size = 0;
    work_out(c, character, SIZE_MAX, &c->learnt);
    im_bytes result = im_scratch_bytes(&c->learnt);
    /* A mark that is kept may change places with its neighbours. */
    if (result.size > RESULT_BYTES
        || (c->later_edits && decompose(c, result).data != result.data)) {
        return (entry){.reach = ALWAYS, .tag = tag};
    }
    size_t reach = c->edits ? 0 : im_charsmap_reach(&c->map, character);
    entry learnt = {.size = (uint8_t)result.size, .reach = (uint8_t)reach, .tag = tag};
    memcpy(learnt.result, result.data, result.size);
    return learnt;
}

/* Edits 16 bytes, and returns how many come before any that is not printable, a tab or an LF. */
IM_ALWAYS_INLINE size_t edit_ascii(const memo *m, const uint8_t *at, uint8_t *out)
{
    im_lanes bytes = im_lanes_load(at);
    im_lanes blank = (im_lanes)((bytes == '\n') | (bytes == '\t'));
    im_lanes capital = (im_lanes)(bytes - 'A' < 26) & m->lowers;
    im_lanes edited = (bytes & ~(blank & m->blanks)) | (((blank & m->blanks) | capital) & 0x20);
    memcpy(out, &edited, sizeof edited);
    return im_lanes_first((im_lanes)(bytes - ' ' >= 0x7F - ' ') & ~blank);
}

static memo *start_memo(im_characters *c)
{
    memo *m = im_alloc(1, sizeof *m);
    m->blanks -= (uint8_t)(learn(c, (im_bytes){(const uint8_t *)"\n", 1}, 0).result[0] == ' ');
    m->lowers -= (uint8_t)(learn(c, (im_bytes){(const uint8_t *)"A", 1}, 0).result[0] == 'a');
    m->has_plain_ascii = true;
    for (uint8_t text[16] = {0}, edited[16]; text[0] < 0x80; text[0]++) {
        entry e = learn(c, (im_bytes){text, 1}, 0);
        m->has_plain_ascii &= !edit_ascii(m, text, edited) || (e.size == 1 && *e.result == *edited);
    }
    return m;
}

/* Adds nothing, and returns false, if a character may depend on another. CRLF counts as one. */
static bool recall(im_characters *c, im_bytes text, im_scratch *result)
{
    static const uint8_t sizes[16] = {1, 1, 1, 1, 1, 1, 1, 1, 0, 0, 0, 0, 2, 2, 3, 4};
    memo *m = c->memo;
    const uint8_t *end = text.data + text.size;
    uint8_t *out = im_scratch_room(result, text.size * RESULT_BYTES);
    size_t before = 1;
    for (const uint8_t *at = text.data; at < end;) {
        uint32_t bytes = 0;
        if (end - at >= 4) {
            memcpy(&bytes, at, 4);
        } else {
            bytes =
                at[0] | at[end - at > 1] << 8 | end[-1] << 16; /* any repeated one is masked off */
        }
        bool is_plain = !(bytes & 0x80808080) && m->has_plain_ascii && end - at >= 16;
        size_t size = is_plain ? edit_ascii(m, at, out) : 0;
        if (size) {
            at += size, out += size, before = 1;
            continue;
        }
        size = (uint16_t)bytes == ('\r' | '\n' << 8) ? 2 : sizes[*at >> 4];
        bytes &= UINT32_MAX >> (32 - 8 * size);
        entry *e = &m->entries[bytes * 0x9E3779B1U >> (32 - ENTRY_BITS)];
        if (e->tag != ~bytes) {
            *e = learn(c, (im_bytes){at, size}, ~bytes);
        }
        if (before <= e->reach) {
            return false;
        }
        memcpy(out, e, sizeof *e);
        at += size, out += e->size, before = size;
    }
    im_scratch_end_at(result, out);
    return true;
}

void im_characters_apply(im_characters *c, im_bytes text, size_t limit, im_scratch *out)
{
    c->memo = c->memo ? c->memo : start_memo(c);
    im_scratch_room(out, text.size + text.size / 2);
    while (text.size && out->size <= limit) {
        size_t least = IM_MIN(text.size, STRETCH) - 1;
        const uint8_t *last = memchr(text.data + least, '\n', text.size - least);
        im_bytes lines = last ? im_bytes_between(text.data, last + 1) : text;
        if (!recall(c, lines, out)) {
            work_out(c, lines, limit, out);
        }
        text = (im_bytes){text.data + lines.size, text.size - lines.size};
    }
}

void im_characters_free(im_characters *c)
{
    im_charsmap_free(&c->map);
    im_normal_form_free(&c->decomposition);
    im_scratch_free(&c->edited);
    im_scratch_free(&c->decomposed);
    im_scratch_free(&c->learnt);
    free(c->edits);
    free(c->later_edits);
    free(c->memo);
}
