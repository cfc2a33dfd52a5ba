/* Byte-level BPE: starting from bytes, the pair of lowest rank is merged, leftmost first, until no
 * pair is left. */
#pragma once

#include "engine/tokenizer/bpe_model.h"

/* Makes a model with no merges, for the caller to fill in. It is closed through `model`. */
im_bpe *im_bpe_open(const uint32_t byte_ids[256], size_t most_merges, im_simd tier,
                    im_subwords *model) IM_NEVER_NULL;
