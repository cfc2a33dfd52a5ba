/* Turns text into the very ids that tiktoken or Hugging Face's tokenizers give, and back. */
#pragma once

#include "base/buffer.h"

/* Holds a cache and its output, so one thread uses it at a time. */
typedef struct im_tokenizer im_tokenizer;

/* Zero gives what the reference's `encode` gives. Padding and truncation stored in a file are
 * never applied. */
typedef struct {
    bool no_template; /* leaves out the ids that a template adds, such as [CLS] and [SEP] */
    /* Drops ids from the end of the text until they fit together with the template's. Zero is no
     * limit; a limit below im_tokenizer_template_size is an error. */
    size_t max_length;
} im_encode_options;

typedef struct {
    const uint32_t *ids;
    size_t count;
} im_token_ids;

/* Reads a tiktoken rank file when `encoding` names its encoding, such as "cl100k_base", and a
 * tokenizer.json when that is NULL. `unsupported` may be NULL; it is set to whether the failure
 * is a component that this engine lacks, which the message names, and not a damaged file. */
bool im_tokenizer_open(const char *path, const char *encoding, im_tokenizer **tokenizer,
                       bool *unsupported, im_error *err);
void im_tokenizer_close(im_tokenizer *tokenizer);

/* The ids belong to the tokenizer and hold until its next call. Bytes that are not UTF-8 are read
 * as U+FFFD. With a rank file "<|endoftext|>" is ordinary text, as in `encode_ordinary`; the added
 * tokens of a tokenizer.json are recognised. Encoding a text again allocates nothing. */
bool im_tokenizer_encode(im_tokenizer *tokenizer, im_bytes text, im_encode_options options,
                         im_token_ids *out, im_error *err);

/* Appends the UTF-8 that the reference's `decode` gives: special tokens and unknown ids are left
 * out. Many files drop the space before the first token. It fails for a decoder that we lack. */
bool im_tokenizer_decode(im_tokenizer *tokenizer, im_token_ids ids, im_buffer *text, im_error *err);

/* One more than the largest id, special and added tokens included. */
size_t im_tokenizer_vocabulary_size(const im_tokenizer *tokenizer);
/* How many ids the template adds to every text. */
size_t im_tokenizer_template_size(const im_tokenizer *tokenizer);
