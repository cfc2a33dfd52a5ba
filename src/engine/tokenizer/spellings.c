#include "engine/tokenizer/spellings.h"

#include "engine/tokenizer/utf8.h"

/* Printable Latin-1 spells itself, and the other bytes take the characters from U+0100 on. */
im_spellings im_spellings_list(void)
{
    im_spellings spellings = {0};
    for (uint32_t byte = 0, next = 0x100; byte < 256; byte++) {
        bool printable = (byte > ' ' && byte < 0x7F) || (byte > 0xA0 && byte != 0xAD);
        spellings.characters[byte] = printable ? byte : next++;
        spellings.bytes[spellings.characters[byte]] = (uint16_t)(byte | 0x100);
    }
    return spellings;
}

bool im_spellings_read(const im_spellings *spellings, im_bytes token, im_scratch *bytes)
{
    uint8_t *out = im_scratch_room(bytes, token.size);
    int valid = token.size ? 0x100 : 0;
    for (const uint8_t *at = token.data; at < token.data + token.size; out++) {
        uint32_t code = im_utf8_next(&at);
        valid &= spellings->bytes[IM_MIN(code, IM_SPELLINGS)];
        *out = (uint8_t)spellings->bytes[IM_MIN(code, IM_SPELLINGS)];
    }
    if (valid) {
        im_scratch_end_at(bytes, out);
    }
    return valid;
}
