/* Turns text into a model's ids before anything is timed: natively, or, for a tokenizer.json with a
 * component that the native engine lacks, through `tokenizers` in the Python host. */
#pragma once

#include "engine/tokenizer/tokenizer.h"
#include "measure/supervisor/throwaway.h"
#include "workload/tokenizer/implementation.h"

typedef struct {
    im_implementation way;
    size_t max_length;
    im_tokenizer *native;
    char *lacking; /* why the native engine is not used */
    im_job job;
    im_throwaway python;
    im_tensors outputs;
} im_encoder;

/* Close it even if this fails. */
bool im_encoder_open(im_encoder *encoder, const char *name, size_t max_length, const json_t *params,
                     const im_limits *limits, im_error *err);
/* With special tokens, and truncated. The ids hold until the next call. */
bool im_encoder_encode(im_encoder *encoder, im_bytes text, im_token_ids *ids, im_error *err);
/* Frees the vocabulary and the worker; `way` and `lacking` stay. */
void im_encoder_finish(im_encoder *encoder);
void im_encoder_close(im_encoder *encoder);
