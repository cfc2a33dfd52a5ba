/* BPE for long pieces, with the candidate merges in a heap. */
#pragma once

#include "engine/tokenizer/bpe_model.h"

/* Adds the ids of a piece of any length, in time n log n. */
void im_bpe_merge_long(const im_bpe *bpe, im_bytes piece, im_scratch *work, im_scratch *ids);
/* The same from symbols of any kind; those that are IM_NO_ID are dropped. */
void im_bpe_merge_ids(const im_bpe *bpe, const uint32_t *symbols, size_t count, im_scratch *work,
                      im_scratch *ids);
