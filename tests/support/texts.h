/* The known split patterns, and random texts that are hard for their scanners. */
#pragma once

#include "base/buffer.h"
#include "base/random.h"
#include "engine/tokenizer/scan.h"

static const im_split_pattern *const patterns[] = {
    &im_pattern_gpt2, &im_pattern_cl100k, &im_pattern_llama3, &im_pattern_qwen2, &im_pattern_o200k};

static const char *const parts[] = {
    " ",   " ",  "\n",  "\r",  "\t", "\xc2\xa0", "\u3000", "a", "the",    "B",  "É",      "é",
    "中",  "ʰ",  "ǅ",   "𝐀",   "7",  "42",       "٣",      "𝟗", "\u0301", "'",  "'s",     "'T",
    "'lL", "'ſ", "'re", "'ve", "'l", "'d",       ".",      "/", "…",      "😀", "\ufe0f", "\x1c",
};

/* Each text favours a few of the parts, which makes long runs and rare meetings likely. */
static void make_text(im_random *random, im_buffer *text)
{
    size_t favoured[4];
    for (size_t i = 0; i < IM_COUNT(favoured); i++) {
        favoured[i] = im_random_below(random, IM_COUNT(parts));
    }
    size_t size = im_random_below(random, 50) ? 400 : 3 * IM_SCAN_WINDOW;
    size_t variety = 1 + im_random_below(random, IM_COUNT(favoured));
    size_t rarity = 1 + im_random_below(random, 8) * im_random_below(random, 8);
    for (size = 1 + im_random_below(random, size); text->size < size;) {
        im_buffer_puts(
            text,
            parts[im_random_below(random, rarity) ? favoured[im_random_below(random, variety)]
                                                  : im_random_below(random, IM_COUNT(parts))]);
    }
}
