/* GGUF, llama.cpp's format: a language model's weights, sizes and tokenizer, without a graph. */
#pragma once

#include "format/format.h"

extern const im_format im_gguf_format;

/* The bytes of weights that generating one token reads. */
bool im_gguf_step_bytes(const char *path, uint64_t *bytes, im_error *err);
