/* Base64, in which rank files hold their tokens and tokenizer.json its character map. */
#pragma once

#include "engine/tokenizer/scratch.h"

/* Adds the bytes of the padded base64 that starts the text, and returns how much of it that was. */
size_t im_base64_decode(im_bytes text, im_scratch *out);
