/* A language model's tokenizer: the one that --tokenizer names, else the one in the model's own
 * file, else the tokenizer.json beside it. */
#pragma once

#include "workload/model/model.h"
#include "workload/model/text/encoder.h"

/* Zero is none. */
typedef struct {
    bool found;
    bool own; /* the model's file holds it, so its worker is asked */
    im_encoder encoder;
} im_words;

/* Finding none is no failure. Close it even if this fails. */
bool im_words_open(im_words *words, const im_model *model, const im_spec *spec,
                   const im_limits *limits, im_error *err);
/* `worker` has loaded the model. The caller frees the ids, an array that may be NULL if it is
 * empty. */
bool im_words_encode(im_words *words, im_worker *worker, const char *text, json_t **ids,
                     im_error *err);
/* A string; or NULL, where the tokenizer cannot decode. */
json_t *im_words_decode(const im_words *words, im_worker *worker, json_t *ids);
void im_words_close(im_words *words);
