/* Looks code points up in the character classes. */
#pragma once

#include "engine/tokenizer/unicode_tables.h"

/* A zeroed byte for every code point; only the pages that get painted take memory. */
uint8_t *im_unicode_table(void) IM_NEVER_NULL;
/* Sets the bits in the bytes of the set's members. */
void im_unicode_paint(uint8_t *table, const im_unicode_set *set, uint8_t bits);
/* For a member of im_unicode_capital. */
uint32_t im_unicode_lowercase(uint32_t capital);
