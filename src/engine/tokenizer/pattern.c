#include "engine/tokenizer/pattern.h"

#include "engine/tokenizer/unicode.h"
#include "engine/tokenizer/utf8.h"

#define CONTRACTION "(?i:'s|'t|'re|'ve|'m|'ll|'d)"
#define LEADER "[^\\r\\n\\p{L}\\p{N}]?"
#define UPPER "[\\p{Lu}\\p{Lt}\\p{Lm}\\p{Lo}\\p{M}]"
#define LOWER "[\\p{Ll}\\p{Lm}\\p{Lo}\\p{M}]"
#define SIGNS " ?[^\\s\\p{L}\\p{N}]+"
#define SPACES "\\s+(?!\\S)|\\s+"

const im_split_pattern im_pattern_gpt2 = {
    "'s|'t|'re|'ve|'m|'ll|'d| ?\\p{L}+| ?\\p{N}+|" SIGNS "|" SPACES, IM_WORDS_GPT2, SIZE_MAX, true};
const im_split_pattern im_pattern_cl100k = {"'(?i:[sdmt]|ll|ve|re)|" LEADER
                                            "+\\p{L}++|\\p{N}{1,3}+|" SIGNS
                                            "+[\\r\\n]*+|\\s++$|\\s*[\\r\\n]|\\s+(?!\\S)|\\s",
                                            IM_WORDS_CL100K, 3, true};
const im_split_pattern im_pattern_llama3 = {CONTRACTION "|" LEADER "\\p{L}+|\\p{N}{1,3}|" SIGNS
                                                        "[\\r\\n]*|\\s*[\\r\\n]+|" SPACES,
                                            IM_WORDS_CL100K, 3, false};
const im_split_pattern im_pattern_qwen2 = {CONTRACTION "|" LEADER "\\p{L}+|\\p{N}|" SIGNS
                                                       "[\\r\\n]*|\\s*[\\r\\n]+|" SPACES,
                                           IM_WORDS_CL100K, 1, false};
const im_split_pattern im_pattern_o200k = {
    LEADER UPPER "*" LOWER "+" CONTRACTION "?|" LEADER UPPER "+" LOWER "*" CONTRACTION
                 "?|\\p{N}{1,3}|" SIGNS "[\\r\\n/]*|\\s*[\\r\\n]+|" SPACES,
    IM_WORDS_O200K, 3, false};

const im_split_pattern *im_pattern_find(im_bytes regex)
{
    /* tiktoken's spelling of cl100k is not among them: in a tokenizer.json, {1,3}+ repeats. */
    static const im_split_pattern *const known[] = {&im_pattern_gpt2, &im_pattern_llama3,
                                                    &im_pattern_qwen2, &im_pattern_o200k};
    for (size_t i = 0; i < IM_COUNT(known); i++) {
        if (im_bytes_same(regex, (im_bytes){(uint8_t *)known[i]->regex, strlen(known[i]->regex)})) {
            return known[i];
        }
    }
    return NULL;
}

uint8_t *im_pattern_classes(void)
{
    uint8_t *classes = im_unicode_table();
    im_unicode_paint(classes, &im_unicode_letter, IM_CLASS_LETTER);
    im_unicode_paint(classes, &im_unicode_number, IM_CLASS_NUMBER);
    im_unicode_paint(classes, &im_unicode_space, IM_CLASS_SPACE);
    im_unicode_paint(classes, &im_unicode_upper, IM_CLASS_UPPER);
    im_unicode_paint(classes, &im_unicode_lower, IM_CLASS_LOWER);
    classes[' '] |= IM_CLASS_LEADS;
    classes['\''] |= IM_CLASS_LEADS;
    classes['\r'] |= IM_CLASS_TRAILS;
    classes['\n'] |= IM_CLASS_TRAILS;
    classes['/'] |= IM_CLASS_TRAILS;
    return classes;
}

enum {
    KIND = IM_CLASS_LETTER | IM_CLASS_NUMBER | IM_CLASS_SPACE, /* none of them: a sign */
    LINE_END = IM_CLASS_SPACE | IM_CLASS_TRAILS,
};

typedef struct {
    const im_split_pattern *pattern;
    const uint8_t *classes;
    const uint8_t *end;
} matching;

/* The end of the run whose classes, under the mask, are the wanted one. */
static const uint8_t *skip(const matching *m, const uint8_t *at, int mask, int wanted)
{
    for (const uint8_t *next = at; at < m->end; at = next) {
        if ((m->classes[im_utf8_next(&next)] & mask) != wanted) {
            break;
        }
    }
    return at;
}

static size_t contraction(const matching *m, const uint8_t *at)
{
    bool any_case = m->pattern->words != IM_WORDS_GPT2;
    return at < m->end && *at == '\'' ? im_pattern_contraction(at, (size_t)(m->end - at), any_case)
                                      : 0;
}

static const uint8_t *match_spaces(const matching *m, const uint8_t *start)
{
    const uint8_t *end = skip(m, start, KIND, IM_CLASS_SPACE);
    if (end == m->end && m->pattern->whole_tail) {
        return end;
    }
    for (const uint8_t *at = end; m->pattern->words != IM_WORDS_GPT2 && at > start; at--) {
        if (at[-1] == '\n' || at[-1] == '\r') {
            return at;
        }
    }
    const uint8_t *last = im_utf8_back(end);
    return end == m->end || last == start ? end : last;
}

static const uint8_t *match_gpt2(const matching *m, const uint8_t *start)
{
    size_t size = contraction(m, start);
    if (size) {
        return start + size;
    }
    const uint8_t *at = start + (*start == ' ' && start + 1 < m->end);
    int kind = m->classes[im_utf8_peek(at)] & KIND;
    return kind == IM_CLASS_SPACE ? match_spaces(m, start) : skip(m, at, KIND, kind);
}

/* UPPER* LOWER+, which backs up to the last character that is both; or NULL. */
static const uint8_t *match_lower_word(const matching *m, const uint8_t *at)
{
    const uint8_t *end = NULL;
    while (at < m->end) {
        int class = m->classes[im_utf8_next(&at)];
        if (!(class & IM_CLASS_UPPER)) {
            return class & IM_CLASS_LOWER ? skip(m, at, IM_CLASS_LOWER, IM_CLASS_LOWER) : end;
        }
        end = class & IM_CLASS_LOWER ? at : end;
    }
    return end;
}

/* The word starts at `body` if the first character leads it. NULL when there is none. */
static const uint8_t *match_cased_word(const matching *m, const uint8_t *start, const uint8_t *body)
{
    const uint8_t *end = match_lower_word(m, body);
    end = end || body == start ? end : match_lower_word(m, start);
    end = end ? end : skip(m, body, IM_CLASS_UPPER, IM_CLASS_UPPER);
    if (end == body && !(m->classes[im_utf8_peek(start)] & IM_CLASS_LOWER)) {
        return NULL;
    }
    return end + contraction(m, end);
}

static const uint8_t *match_word(const matching *m, const uint8_t *start)
{
    const uint8_t *body = start;
    int first = m->classes[im_utf8_next(&body)];
    if (first & (IM_CLASS_LETTER | IM_CLASS_NUMBER) || first == LINE_END) {
        body = start;
    }
    if (m->pattern->words == IM_WORDS_O200K) {
        return match_cased_word(m, start, body);
    }
    size_t size = contraction(m, start);
    const uint8_t *end = size ? start + size : skip(m, body, KIND, IM_CLASS_LETTER);
    return end > body ? end : NULL;
}

static const uint8_t *match_digits(const matching *m, const uint8_t *at)
{
    const uint8_t *next = at;
    for (size_t count = 0; count < m->pattern->most_digits && at < m->end; count++, at = next) {
        if (!(m->classes[im_utf8_next(&next)] & IM_CLASS_NUMBER)) {
            break;
        }
    }
    return at;
}

static const uint8_t *match_by_lines(const matching *m, const uint8_t *start)
{
    const uint8_t *end = match_word(m, start);
    if (end) {
        return end;
    }
    end = match_digits(m, start);
    if (end > start) {
        return end;
    }
    const uint8_t *signs = start + (*start == ' ');
    end = skip(m, signs, KIND, 0);
    if (end == signs) {
        return match_spaces(m, start);
    }
    return m->pattern->words == IM_WORDS_O200K ? skip(m, end, IM_CLASS_TRAILS, IM_CLASS_TRAILS)
                                               : skip(m, end, LINE_END, LINE_END);
}

size_t im_pattern_match(const im_split_pattern *pattern, const uint8_t *classes, im_bytes text)
{
    matching m = {pattern, classes, text.data + text.size};
    const uint8_t *end =
        pattern->words == IM_WORDS_GPT2 ? match_gpt2(&m, text.data) : match_by_lines(&m, text.data);
    return (size_t)(end - text.data);
}
