/* The "normalizer" of a tokenizer.json: steps that rewrite text before it is split. */
#pragma once

#include "base/json.h"
#include "engine/tokenizer/loading.h"
#include "engine/tokenizer/scratch.h"

enum {
    IM_MOST_STEPS = 32 /* of a normaliser, and of a pre-tokenizer */
};

/* Zero changes nothing. */
typedef struct {
    struct im_normalizer_step *steps;
    size_t count;
    im_scratch buffers[2];
} im_normalizer;

/* Adds the steps of a description, which may be null. */
bool im_normalizer_read(const json_t *description, im_normalizer *normalizer, im_loading *loading);
void im_normalizer_free(im_normalizer *normalizer);

/* Replaces the text with one that holds until the next call. */
bool im_normalizer_apply(im_normalizer *normalizer, im_bytes *text, im_error *err);
