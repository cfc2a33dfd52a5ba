/* The split patterns of the well-known byte-level vocabularies, matched without a regex engine. */
#pragma once

#include "engine/tokenizer/scratch.h"

typedef enum {
    IM_WORDS_GPT2,   /* a space may lead a run of letters, digits or signs */
    IM_WORDS_CL100K, /* any one sign may lead a word, and line ends gather what precedes them */
    IM_WORDS_O200K,  /* the same, with words cut by case and holding their contractions */
} im_word_rule;

typedef struct {
    const char *regex; /* as tiktoken or tokenizer.json spells it */
    im_word_rule words;
    size_t most_digits;
    bool whole_tail; /* white space that ends the text is one piece, line ends or not */
} im_split_pattern;

extern const im_split_pattern im_pattern_gpt2, im_pattern_cl100k, im_pattern_llama3,
    im_pattern_qwen2, im_pattern_o200k;

/* The pattern that a tokenizer.json means by this regex, or NULL. */
const im_split_pattern *im_pattern_find(im_bytes regex);

/* The bits of a character's class. */
enum {
    IM_CLASS_LETTER = 1 << 0,
    IM_CLASS_NUMBER = 1 << 1,
    IM_CLASS_SPACE = 1 << 2,
    IM_CLASS_UPPER = 1 << 3,
    IM_CLASS_LOWER = 1 << 4,
    IM_CLASS_LEADS = 1 << 5,  /* the space itself among white space, and else the apostrophe */
    IM_CLASS_TRAILS = 1 << 6, /* CR and LF among white space, and else the slash */
    IM_CLASS_INNER = 1 << 7,  /* on the later bytes of a character, where bytes have classes */
};

/* The class of every code point. The caller frees it. */
uint8_t *im_pattern_classes(void) IM_NEVER_NULL;

/* The size of the piece that starts the text, which is UTF-8 and not empty. */
size_t im_pattern_match(const im_split_pattern *pattern, const uint8_t *classes, im_bytes text);

/* The size of the 's, 't, 're, 've, 'm, 'll or 'd that starts at this apostrophe, or zero. */
static inline size_t im_pattern_contraction(const uint8_t *at, size_t left, bool any_case)
{
    int fold = any_case ? 0x20 : 0;
    int first = left > 1 ? at[1] | fold : 0;
    int second = left > 2 ? at[2] | fold : 0;
    if (first == 's' || first == 't' || first == 'm' || first == 'd') {
        return 2;
    }
    bool long_s = any_case && left > 2 && at[1] == 0xC5 && at[2] == 0xBF;
    bool two_letters =
        first == 'l' ? second == 'l' : (first == 'r' || first == 'v') && second == 'e';
    return long_s || two_letters ? 3 : 0;
}
