/* What a tiktoken encoding's name stands for. Its rank file holds only the tokens. */
#pragma once

#include "engine/tokenizer/pattern.h"

typedef struct {
    const char *name;
    const char *url;
    const char *sha256;
    size_t ranks;           /* the number of tokens that the file must have, or zero for any */
    size_t vocabulary_size; /* with the special tokens */
    const im_split_pattern *pattern;
} im_encoding;

extern const im_encoding im_encodings[];
extern const size_t im_encoding_count;

/* NULL for an unknown name. */
const im_encoding *im_encoding_find(const char *name);
