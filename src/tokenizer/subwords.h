/* A subword model turns the pieces that splitting leaves into ids: BPE, WordPiece or Unigram. */
#pragma once

#include "tokenizer/loading.h"
#include "tokenizer/vocabulary.h"

enum {
    /* Stands in a piece for Metaspace's replacement character, to keep cache keys short. UTF-8 has
     * no such byte. */
    IM_SPACE_MARK = 0xFF
};

typedef struct {
    void *state;
    /* Adds the ids of each piece, and sets ends[i] to how many `ids` holds after piece i. A piece
     * gives at most four ids for each of its bytes. */
    void (*encode)(void *state, const im_bytes *pieces, size_t count, im_scratch *ids,
                   uint32_t *ends);
    void (*close)(void *state);
} im_subwords;

/* These fill `model` even when they fail, and the caller closes it. */

typedef struct {
    uint32_t unknown_id;
    im_bytes continuation; /* the "##" before tokens that go on a word */
    size_t longest_word;   /* in characters; a longer one is unknown */
} im_wordpiece_settings;

bool im_wordpiece_open(const im_vocabulary *vocabulary, im_wordpiece_settings settings,
                       im_subwords *model, im_loading *loading);

typedef struct {
    uint32_t unknown_id;
    uint32_t space_mark; /* the character that IM_SPACE_MARK stands for */
    bool byte_fallback;
} im_unigram_settings;

bool im_unigram_open(const im_vocabulary *vocabulary, const double *scores,
                     im_unigram_settings settings, im_subwords *model, im_loading *loading);
