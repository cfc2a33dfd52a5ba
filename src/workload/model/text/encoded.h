/* One row as a model gets it. */
#pragma once

#include "base/memory.h"

typedef struct {
    struct im_encoded_token {
        uint32_t id, segment;
    } *tokens;
    size_t count;
} im_encoded;

static inline void im_encoded_add(im_encoded *row, uint32_t id, uint32_t segment)
{
    *IM_PUSH(row->tokens, row->count) = (struct im_encoded_token){id, segment};
}

static inline void im_encoded_free(im_encoded *row)
{
    free(row->tokens);
    *row = (im_encoded){0};
}
