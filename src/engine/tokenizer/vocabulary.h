/* A list of byte strings with an id each, which can be indexed by content. */
#pragma once

#include "engine/tokenizer/scratch.h"

enum {
    IM_ID_BITS = 20,
    IM_NO_ID = (1 << IM_ID_BITS) - 1 /* ids and merge ranks lie below it */
};

typedef struct {
    uint32_t start, size, id;
} im_vocabulary_entry;

/* Zero is empty. */
typedef struct {
    im_scratch text;
    size_t listed; /* how much of the text belongs to entries */
    im_vocabulary_entry *entries;
    size_t count;
    size_t id_limit; /* one more than the largest id */
    uint32_t *slots; /* the index: one more than an entry's number, or zero */
    size_t slot_mask;
    size_t distinct;
} im_vocabulary;

/* Makes an entry of what has been added to `text` since the last one. */
void im_vocabulary_end_entry(im_vocabulary *vocabulary, uint32_t id);
void im_vocabulary_add(im_vocabulary *vocabulary, im_bytes token, uint32_t id);
/* Of entries with the same content, the last is found. */
void im_vocabulary_index(im_vocabulary *vocabulary);
/* IM_NO_ID for a token that the index lacks. */
uint32_t im_vocabulary_find(const im_vocabulary *vocabulary, im_bytes token);
void im_vocabulary_free(im_vocabulary *vocabulary);

static inline im_bytes im_vocabulary_token(const im_vocabulary *vocabulary, size_t number)
{
    const im_vocabulary_entry *entry = &vocabulary->entries[number];
    return (im_bytes){vocabulary->text.data + entry->start, entry->size};
}
