#include "engine/tokenizer/base64.h"

/* One more than each digit's value, and zero for other bytes. */
#define SIX(c, v) [c] = (v), (v) + 1, (v) + 2, (v) + 3, (v) + 4, (v) + 5
#define ALPHABET(c, v)                                                                             \
    SIX(c, v), SIX((c) + 6, (v) + 6), SIX((c) + 12, (v) + 12), SIX((c) + 18, (v) + 18), (v) + 24,  \
        (v) + 25
static const uint8_t digits[256] = {
    ALPHABET('A', 1), ALPHABET('a', 27), SIX('0', 53), 59, 60, 61, 62, ['+'] = 63, ['/'] = 64,
};

size_t im_base64_decode(im_bytes text, im_scratch *out)
{
    size_t used = 0;
    for (size_t padding = 0; !padding && used + 4 <= text.size; used += 4) {
        const uint8_t *at = text.data + used;
        padding = (size_t)(at[3] == '=') + (size_t)((at[3] == '=') & (at[2] == '='));
        uint32_t a = digits[at[0]] - 1U;
        uint32_t b = digits[at[1]] - 1U;
        uint32_t c = digits[at[2]] - (uint32_t)(padding < 2);
        uint32_t d = digits[at[3]] - (uint32_t)(padding < 1);
        if ((a | b | c | d) > 63) {
            break;
        }
        uint32_t group = __builtin_bswap32(a << 26 | b << 20 | c << 14 | d << 8);
        memcpy(im_scratch_room(out, sizeof group), &group, sizeof group);
        out->size += 3 - padding;
    }
    return used;
}
