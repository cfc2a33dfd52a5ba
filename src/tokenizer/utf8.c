#include "tokenizer/utf8.h"

/* How many bytes at the start are a character, or else the most that could have begun one. */
static size_t measure(const uint8_t *at, const uint8_t *end, bool *complete)
{
    uint8_t lead = at[0];
    *complete = lead < 0x80;
    if (lead < 0xC2 || lead > 0xF4) {
        return 1;
    }
    size_t wanted = lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
    uint8_t low = lead == 0xE0 ? 0xA0 : lead == 0xF0 ? 0x90 : 0x80;
    uint8_t high = lead == 0xED ? 0x9F : lead == 0xF4 ? 0x8F : 0xBF;
    size_t size = 1;
    for (; size < wanted && at + size < end && at[size] >= low && at[size] <= high; size++) {
        low = 0x80;
        high = 0xBF;
    }
    *complete = size == wanted;
    return size;
}

/* Marks the lanes that cannot follow the three bytes before them. */
static inline im_lanes faults(const uint8_t *at)
{
    im_lanes byte = im_lanes_load(at);
    im_lanes back1 = im_lanes_load(at - 1);
    im_lanes back2 = im_lanes_load(at - 2);
    im_lanes back3 = im_lanes_load(at - 3);
    return (
        im_lanes)((((back1 >= 0xC0) | (back2 >= 0xE0) | (back3 >= 0xF0)) ^ ((byte & 0xC0) == 0x80))
                  | ((byte & 0xFE) == 0xC0) | (byte >= 0xF5) | ((back1 == 0xE0) & (byte <= 0x9F))
                  | ((back1 == 0xED) & (byte >= 0xA0)) | ((back1 == 0xF0) & (byte <= 0x8F))
                  | ((back1 == 0xF4) & (byte >= 0x90)));
}

static inline im_lanes block_faults(const uint8_t *at)
{
    im_lanes any = im_lanes_load(at - 3) | im_lanes_load(at) | im_lanes_load(at + 16)
                 | im_lanes_load(at + 32) | im_lanes_load(at + 48);
    if (im_lanes_first(any) == 16) {
        return (im_lanes){0};
    }
    return faults(at) | faults(at + 16) | faults(at + 32) | faults(at + 48);
}

/* For the blocks at either end, which are checked as if NULs surrounded the text. */
static im_lanes edge_faults(im_bytes text, size_t offset)
{
    uint8_t block[3 + 64] = {0};
    size_t before = IM_MIN(offset, 3);
    memcpy(block + 3 - before, text.data + offset - before,
           before + IM_MIN(text.size - offset, 64));
    return block_faults(block + 3);
}

bool im_utf8_valid(im_bytes text)
{
    if (text.size == 0) {
        return true;
    }
    im_lanes found = edge_faults(text, 0);
    size_t offset = 64;
    for (; offset + 64 <= text.size; offset += 64) {
        found |= block_faults(text.data + offset);
    }
    if (offset <= text.size) {
        found |= edge_faults(text, offset);
    }
    return im_lanes_first(found) == 16;
}

void im_utf8_repair(im_bytes text, im_scratch *out)
{
    const uint8_t *end = text.data + text.size;
    const uint8_t *copied = text.data;
    for (const uint8_t *at = text.data; at < end;) {
        bool complete = false;
        size_t size = measure(at, end, &complete);
        if (!complete) {
            im_scratch_add(out, copied, (size_t)(at - copied));
            im_scratch_add(out, "\xEF\xBF\xBD", 3);
            copied = at + size;
        }
        at += size;
    }
    im_scratch_add(out, copied, (size_t)(end - copied));
}
