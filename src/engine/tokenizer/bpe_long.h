/* BPE for long pieces, with the candidate merges in a heap. */
#pragma once

#include "engine/tokenizer/bpe_model.h"

/* Adds the ids of a piece of any length, in time n log n. */
void im_bpe_merge_long(const im_bpe *bpe, im_bytes piece, im_scratch *work, im_scratch *ids);
