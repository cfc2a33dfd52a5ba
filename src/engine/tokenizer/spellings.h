/* A byte-level vocabulary spells each byte as a printable character. */
#pragma once

#include "engine/tokenizer/scratch.h"

enum {
    IM_SPELLINGS = 0x144 /* the characters lie below this */
};

typedef struct {
    uint32_t characters[256];
    uint16_t bytes[IM_SPELLINGS + 1]; /* 0x100 plus the byte; zero where a character spells none */
} im_spellings;

im_spellings im_spellings_list(void);
/* Adds the bytes that a token spells. False, with nothing added, if it spells none. */
bool im_spellings_read(const im_spellings *spellings, im_bytes token, im_scratch *bytes);
