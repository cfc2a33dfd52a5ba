/* Character classes as tiktoken and tokenizers see them, which is by several Unicode versions.
 * tools/derive_unicode.py defines each, and writes unicode_tables.c. */
#pragma once

#include "base/memory.h"

/* The lengths of the runs of code points outside and inside the set, by turns. */
typedef struct {
    const uint32_t *runs;
    size_t count;
} im_unicode_set;

/* The classes of split patterns; "upper" and "lower" both hold marks and caseless letters. */
extern const im_unicode_set im_unicode_letter, im_unicode_number, im_unicode_space,
    im_unicode_upper, im_unicode_lower;
/* Those of normalisers and pre-tokenizers. */
extern const im_unicode_set im_unicode_control, im_unicode_chinese, im_unicode_accent,
    im_unicode_mark, im_unicode_punctuation, im_unicode_numeric, im_unicode_word,
    im_unicode_capital;
/* The normal forms. */
extern const im_unicode_set im_unicode_nfd_changes, im_unicode_nfc_changes, im_unicode_nfkd_changes,
    im_unicode_nfkc_changes, im_unicode_reordered, im_unicode_composes_first,
    im_unicode_composes_later;
/* Grapheme clusters. */
extern const im_unicode_set im_unicode_grapheme_control, im_unicode_grapheme_follows,
    im_unicode_grapheme_precedes, im_unicode_grapheme_extend, im_unicode_pictograph,
    im_unicode_consonant, im_unicode_linker, im_unicode_conjunct_extend, im_unicode_jamo_lead,
    im_unicode_jamo_vowel, im_unicode_jamo_trail;

/* Every capital from first to last is lowered by adding the shift. */
typedef struct {
    uint32_t first, last;
    int32_t shift;
} im_case_run;

extern const im_case_run im_unicode_case_runs[];
extern const size_t im_unicode_case_run_count;
