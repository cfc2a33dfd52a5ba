#include "engine/tokenizer/scratch.h"

#include "host/pages.h"

#include <stdio.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "bytes are compared as words");

enum {
    LINE = 64
};

void *im_scratch_alloc(size_t bytes)
{
    size_t alignment = bytes >= IM_HUGE_PAGE / 2 ? IM_HUGE_PAGE : LINE;
    size_t rounded = (IM_MAX(bytes, 1) + alignment - 1) & ~(alignment - 1);
    void *memory = NULL;
    if (posix_memalign(&memory, alignment, rounded) != 0) {
        fputs("infermeter: out of memory\n", stderr);
        abort();
    }
    if (alignment == IM_HUGE_PAGE) {
        im_pages_prefer_huge(memory, rounded);
    }
    return memory;
}

void im_scratch_grow(im_scratch *scratch, size_t more)
{
    size_t capacity = IM_MAX(scratch->size + more + IM_SCRATCH_SLACK, 2 * scratch->capacity);
    uint8_t *data = im_scratch_alloc(capacity);
    if (scratch->data) {
        memcpy(data, scratch->data, scratch->size);
    }
    free(scratch->data);
    scratch->data = data;
    scratch->capacity = capacity;
}

void im_scratch_free(im_scratch *scratch)
{
    free(scratch->data);
    *scratch = (im_scratch){0};
}

static uint64_t mix(uint64_t state, uint64_t low, uint64_t high)
{
    __uint128_t product = (__uint128_t)(low ^ 0x9E3779B97F4A7C15U) * (high ^ state);
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

uint64_t im_bytes_hash(im_bytes bytes)
{
    const uint8_t *at = bytes.data;
    const uint8_t *end = at + bytes.size;
    uint64_t state = 0xD6E8FEB86659FD93U * (bytes.size + 1);
    if (bytes.size < 8) {
        uint64_t word = 0;
        while (at < end) {
            word = word << 8 | *at++;
        }
        return mix(state, word, 0);
    }
    for (; end - at > 16; at += 16) {
        state = mix(state, im_load64(at), im_load64(at + 8));
    }
    return mix(state, im_load64(bytes.size < 16 ? at : end - 16), im_load64(end - 8));
}
