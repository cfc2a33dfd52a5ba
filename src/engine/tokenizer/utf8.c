#include "engine/tokenizer/utf8.h"

#include "engine/tokenizer/tiers.h"

enum {
    BLOCK = 256,
    BEHIND = 3 /* the bytes before one that decide what it may be */
};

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

/* Compilers turn these loops into vector code of the caller's width. */
IM_ALWAYS_INLINE bool is_faulty(const uint8_t *block)
{
    uint8_t any = block[-1] | block[-2] | block[-3];
    for (int i = 0; i < BLOCK; i++) {
        any |= block[i];
    }
    if (any < 0x80) {
        return false;
    }
    uint8_t faults = 0;
    for (int i = 0; i < BLOCK; i++) {
        uint8_t byte = block[i];
        uint8_t before = block[i - 1];
        uint8_t must_continue = (before >= 0xC0) | (block[i - 2] >= 0xE0) | (block[i - 3] >= 0xF0);
        faults |= (must_continue ^ ((byte & 0xC0) == 0x80)) | ((byte & 0xFE) == 0xC0)
                | (byte >= 0xF5) | ((before == 0xE0) & (byte < 0xA0))
                | ((before == 0xED) & (byte >= 0xA0)) | ((before == 0xF0) & (byte < 0x90))
                | ((before == 0xF4) & (byte >= 0x90));
    }
    return faults;
}

/* The blocks at either end are checked in a copy, as if NULs surrounded the text. */
IM_ALWAYS_INLINE bool is_valid(im_bytes text)
{
    uint8_t copy[BEHIND + BLOCK];
    for (size_t offset = 0; offset <= text.size; offset += BLOCK) {
        const uint8_t *block = text.data + offset;
        if (offset == 0 || text.size - offset < BLOCK) {
            size_t behind = IM_MIN(offset, BEHIND);
            memset(copy, 0, sizeof copy);
            memcpy(copy + BEHIND - behind, block - behind,
                   behind + IM_MIN(text.size - offset, BLOCK));
            block = copy + BEHIND;
        }
        if (is_faulty(block)) {
            return false;
        }
    }
    return true;
}

#if defined(__x86_64__)
IM_AVX2 static bool is_valid_avx2(im_bytes text)
{
    return is_valid(text);
}
#endif

bool im_utf8_valid(im_bytes text)
{
#if defined(__x86_64__)
    if (text.size >= BLOCK && im_simd_supported(IM_SIMD_AVX2)) {
        return is_valid_avx2(text);
    }
#endif
    return text.size == 0 || is_valid(text);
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
