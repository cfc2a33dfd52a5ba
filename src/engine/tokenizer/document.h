/* Parses a tokenizer.json. The vocabulary and the merges, which are nearly all of it, go straight
 * into flat lists; building them as jansson values would take ten times as long. */
#pragma once

#include "base/json.h"
#include "engine/tokenizer/loading.h"
#include "engine/tokenizer/vocabulary.h"

/* Zero is empty. */
typedef struct {
    json_t *root; /* everything else; "vocab" and "merges" are true where they were present */
    im_vocabulary tokens;
    bool has_scores;
    im_scratch scores;    /* a double for each token */
    im_vocabulary merges; /* the left and the right token of each, by turns */
} im_tokenizer_document;

bool im_tokenizer_document_parse(im_bytes contents, im_tokenizer_document *document,
                                 im_loading *loading);
void im_tokenizer_document_free(im_tokenizer_document *document);
