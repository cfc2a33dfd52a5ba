/* How a runtime decodes tokens: one sequence, whose cache the runtime's session keeps.
 *
 * The session is that of the runtime's own `start`, `load` and `describe`, on a stage that has
 * "decoder": {"capacity": the most tokens that the cache will be asked to hold}. A capacity of 0
 * means that only the traits are wanted. One beyond the model's context must still load, since the
 * traits are what tells of the context. The runtime's `bind`, `run` and `outputs` are not called.
 */
#pragma once

#include "format/tensor/tensor.h"

typedef struct {
    size_t vocabulary;     /* logits at one position */
    size_t context;        /* the most tokens that the model was made for; 0 if it does not say */
    bool rewinds;          /* `truncate` keeps all that it is asked to; a recurrent state cannot */
    uint64_t weight_bytes; /* that one step reads; 0 if that is not known */
} im_decoder_traits;

typedef enum {
    IM_LAST_LOGITS,
    IM_ALL_LOGITS, /* of every token that is fed, row by row; a decoder may refuse */
} im_logits_wanted;

typedef struct {
    /* After a load, and before any of the others. */
    bool (*traits)(void *session, im_decoder_traits *traits, im_error *err);
    /* Forgets every token after the first `depth`, which is no more than the cache holds. One that
     * cannot go back there forgets them all. `kept` is how many are left. Never timed. */
    bool (*truncate)(void *session, size_t depth, size_t *kept, im_error *err);
    /* For an encoder-decoder, with an empty cache: runs the encoder on int32 ids [count] or on
     * float32 features [1, mels, frames]. NULL where no model of the runtime's has one. */
    bool (*encode)(void *session, const im_tensor *source, im_error *err);
    /* Appends at least one token, in as many batches as need be, and returns once the device has
     * finished. The logits hold until the session's next call. */
    bool (*feed)(void *session, const int32_t *ids, size_t count, im_logits_wanted wanted,
                 const float **logits, im_error *err);
    /* What the tokens that it now holds take up, without any room that is reserved for more. */
    bool (*cache_bytes)(void *session, uint64_t *bytes, im_error *err);
    /* Both are NULL unless a model's file holds its tokenizer. The ids include those that it adds
     * to every text, and the caller frees them. The text leaves out special tokens. */
    bool (*tokenize)(void *session, im_bytes text, int32_t **ids, size_t *count, im_error *err);
    bool (*detokenize)(void *session, const int32_t *ids, size_t count, im_buffer *text,
                       im_error *err);
    /* Between feeds, off the clock: does the bookkeeping of our own that the next would start with,
     * and that a program written for one runtime would not have. May be NULL. */
    bool (*settle)(void *session, im_error *err);
} im_decoder;
