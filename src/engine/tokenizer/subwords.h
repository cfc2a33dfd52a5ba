/* A subword model turns the pieces that splitting leaves into ids: BPE, WordPiece or Unigram. */
#pragma once

#include "engine/tokenizer/loading.h"
#include "engine/tokenizer/vocabulary.h"

typedef struct {
    void *state;
    /* Adds the ids of each piece, and sets ends[i] to how many `ids` holds after piece i. */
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

/* The Metaspace pre-tokenizer, which the model applies so that the cache sees plain words. */
typedef struct {
    bool used;
    uint32_t mark; /* takes the place of spaces */
    bool prefixes; /* a piece that does not start with the mark gets one */
    bool splits;   /* every mark starts a piece */
} im_metaspace;

typedef struct {
    uint32_t unknown_id;
    im_metaspace metaspace;
    bool byte_fallback;
} im_unigram_settings;

/* Each token's id is its place in the vocabulary, and among the scores. */
bool im_unigram_open(const im_vocabulary *vocabulary, const double *scores,
                     im_unigram_settings settings, im_subwords *model, im_loading *loading);
