/* Turns text into a model's ids, off the clock: natively, or, for a tokenizer.json with a component
 * that the native engine lacks, through `tokenizers` in the Python host. */
#pragma once

#include "engine/tokenizer/tokenizer.h"
#include "measure/supervisor/throwaway.h"
#include "workload/model/text/encoded.h"
#include "workload/tokenizer/implementation.h"

typedef struct {
    im_implementation way;
    im_encode_options options;
    im_tokenizer *native;
    char *lacking; /* why the native engine is not used */
    im_job job;
    im_throwaway python;
    im_tensors outputs;
} im_encoder;

/* Adds special tokens, and truncates unless `max_length` is 0. `values` may name the "python".
 * Close it even if this fails. */
bool im_encoder_open(im_encoder *encoder, const char *name, size_t max_length, const json_t *values,
                     const im_limits *limits, im_error *err);
/* The same for one that gives a text's own tokens, and all of them. */
bool im_encoder_open_bare(im_encoder *encoder, const char *name, const json_t *values,
                          const im_limits *limits, im_error *err);
/* The ids hold until the next call. */
bool im_encoder_encode(im_encoder *encoder, im_bytes text, im_token_ids *ids, im_error *err);
/* The same, as the first segment. */
bool im_encoder_append(im_encoder *encoder, im_bytes text, im_encoded *row, im_error *err);
/* That of a token with one of the usual spellings; else 0, which a mask hides as well. */
bool im_encoder_find_pad(im_encoder *encoder, uint32_t *pad_id, im_error *err);
/* Frees the vocabulary and the worker until the next text. */
void im_encoder_rest(im_encoder *encoder);
void im_encoder_close(im_encoder *encoder);
