/* The "pre_tokenizer" of a tokenizer.json: steps that each cut up the pieces of the one before. */
#pragma once

#include "engine/tokenizer/pieces.h"
#include "engine/tokenizer/regex.h"
#include "engine/tokenizer/scan.h"

typedef enum {
    IM_SPLIT_SCAN,
    IM_SPLIT_REGEX,
    IM_SPLIT_LEADING_SPACE, /* adds one where there is none */
    IM_SPLIT_WORDS,
} im_split_kind;

/* The bits in a table for cutting words: before a character that starts, unless after one that
 * joins. */
enum {
    IM_WORD_STARTS = 1 << 0,
    IM_WORD_JOINS = 1 << 1,
};

/* What becomes of the matches of a regex. */
typedef enum {
    IM_MATCH_ISOLATED,
    IM_MATCH_REMOVED,
    IM_MATCH_CONTIGUOUS,
    IM_MATCH_WITH_PREVIOUS,
    IM_MATCH_WITH_NEXT,
} im_match_behavior;

typedef struct {
    im_split_kind kind;
    im_scanner scanner;
    im_cuts *cuts;
    im_regex *regex;
    im_match_behavior behavior;
    bool invert;
    im_scratch buffer;
} im_split_step;

/* Zero leaves a text in one piece. */
typedef struct {
    im_simd tier;
    im_split_step *steps;
    size_t count;
    bool byte_level; /* the vocabulary spells bytes as printable characters */
    im_metaspace metaspace;
    bool marks_first; /* Metaspace leads only the very start of a text with its mark */
} im_splitter;

void im_splitter_add_scan(im_splitter *splitter, const im_split_pattern *pattern);
/* Returns the step's table by code point, for the caller to fill in. */
uint8_t *im_splitter_add_words(im_splitter *splitter);
/* Adds the steps of a description, which may be null. */
bool im_splitter_read(const json_t *description, im_splitter *splitter, im_loading *loading);
void im_splitter_free(im_splitter *splitter);

/* `is_first` says that no added token came before the text. */
bool im_splitter_run(im_splitter *splitter, im_bytes text, bool is_first, im_pieces *pieces,
                     im_error *err);
