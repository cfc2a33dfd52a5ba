/* Working memory that is kept between calls, for the engine's hot loops. Unlike an im_buffer it
 * is aligned, never cleared, and may be read and written a little past its end. */
#pragma once

#include "base/memory.h"

#include <string.h>

#define IM_ALWAYS_INLINE static inline __attribute__((always_inline))

enum {
    IM_SCRATCH_SLACK = 64
};

/* Zero is empty. Sizes are in bytes. */
typedef struct {
    uint8_t *data;
    size_t size;
    size_t capacity;
} im_scratch;

/* Aligned memory with undefined contents, on huge pages where that is on offer: lookups land all
 * over the tables, and small pages would cost a TLB miss each. Released with free(). */
void *im_scratch_alloc(size_t bytes) IM_NEVER_NULL;

void im_scratch_grow(im_scratch *scratch, size_t more);
void im_scratch_free(im_scratch *scratch);

/* The address after the contents, with room for that many bytes and the slack. */
static inline void *im_scratch_room(im_scratch *scratch, size_t more)
{
    if (!scratch->data || scratch->capacity - scratch->size < more + IM_SCRATCH_SLACK) {
        im_scratch_grow(scratch, more);
    }
    return scratch->data + scratch->size;
}

/* Makes the contents end at an address within that room. */
static inline void im_scratch_end_at(im_scratch *scratch, const void *end)
{
    scratch->size = (size_t)((const uint8_t *)end - scratch->data);
}

static inline void im_scratch_add(im_scratch *scratch, const void *data, size_t size)
{
    if (size) {
        memcpy(im_scratch_room(scratch, size), data, size);
        scratch->size += size;
    }
}

static inline void im_scratch_add_id(im_scratch *scratch, uint32_t id)
{
    im_scratch_add(scratch, &id, sizeof id);
}

static inline im_bytes im_scratch_bytes(im_scratch *scratch)
{
    im_scratch_room(scratch, 0);
    return (im_bytes){scratch->data, scratch->size};
}

static inline im_bytes im_bytes_between(const uint8_t *start, const uint8_t *end)
{
    return (im_bytes){start, (size_t)(end - start)};
}

static inline bool im_bytes_same(im_bytes a, im_bytes b)
{
    return a.size == b.size && memcmp(a.data, b.data, a.size) == 0;
}

static inline uint64_t im_load64(const uint8_t *at)
{
    uint64_t word;
    memcpy(&word, at, sizeof word);
    return word;
}

uint64_t im_bytes_hash(im_bytes bytes);
