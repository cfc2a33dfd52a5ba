/* BPE that starts from characters, as in Llama 2, Mistral and Gemma. A character without a token
 * falls back to a token for each of its bytes, or else is unknown. */
#pragma once

#include "engine/tokenizer/bpe_build.h"
#include "engine/tokenizer/splitter.h"

typedef struct {
    uint32_t unknown_id; /* IM_NO_ID drops what is unknown */
    bool fuses_unknown;  /* a run of unknown characters is one token */
    bool byte_fallback;
} im_bpe_fallback;

/* These files leave a text in one piece. Where that changes no id, the splitter gets a last step
 * that cuts it into words, for the cache. */
bool im_bpe_characters_open(im_bpe_description description, im_bpe_fallback fallback,
                            im_splitter *splitter, im_subwords *model, im_loading *loading);
