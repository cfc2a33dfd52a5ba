/* Finds a text of exactly so many tokens. */
#pragma once

#include "workload/model/text/encoder.h"

/* The length is the encoder's limit. The text is the start of `rows` joined, or with NULL of
 * built-in prose: about the least that has enough tokens, so that a timed tokenizer does no more
 * work than the model uses. */
bool im_text_of_length(im_encoder *encoder, const json_t *rows, im_buffer *chosen, im_error *err);
