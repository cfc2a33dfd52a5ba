/* The "pre_tokenizer" of a tokenizer.json: steps that each cut up the pieces of the one before. */
#pragma once

#include "tokenizer/pieces.h"
#include "tokenizer/regex.h"
#include "tokenizer/scan.h"

typedef enum {
    IM_SPLIT_SCAN,
    IM_SPLIT_REGEX,
    IM_SPLIT_CLASSES,
    IM_SPLIT_LEADING_SPACE, /* adds one where there is none */
    IM_SPLIT_METASPACE,     /* always the last step */
} im_split_kind;

/* What becomes of the matches of a regex. */
typedef enum {
    IM_MATCH_ISOLATED,
    IM_MATCH_REMOVED,
    IM_MATCH_CONTIGUOUS,
    IM_MATCH_WITH_PREVIOUS,
    IM_MATCH_WITH_NEXT,
} im_match_behavior;

/* The bits in a table of classes. A run of characters of one class is a piece. */
enum {
    IM_CUT_DROP = 1 << 0,
    IM_CUT_SINGLY = 1 << 1,
    IM_CUT_APART = 1 << 2,
};

typedef enum {
    IM_MARK_ALWAYS,
    IM_MARK_FIRST,
    IM_MARK_NEVER,
} im_mark_scheme;

typedef struct {
    im_split_kind kind;
    uint8_t *classes;
    im_scanner scanner;
    im_regex *regex;
    im_match_behavior behavior;
    bool invert;
    im_scratch buffer;
} im_split_step;

/* Zero leaves a text in one piece. */
typedef struct {
    im_split_step *steps;
    size_t count;
    bool byte_level; /* the vocabulary spells bytes as printable characters */
    struct {
        bool used;
        bool splits;
        uint32_t mark;
        im_mark_scheme scheme;
    } metaspace;
} im_splitter;

void im_splitter_add_scan(im_splitter *splitter, const im_split_pattern *pattern, im_simd tier);
/* Adds the steps of a description, which may be null. */
bool im_splitter_read(const json_t *description, im_simd tier, im_splitter *splitter,
                      im_loading *loading);
void im_splitter_free(im_splitter *splitter);

/* `is_first` says that no added token came before the text. */
bool im_splitter_run(im_splitter *splitter, im_bytes text, bool is_first, im_pieces *pieces,
                     im_error *err);
