/* A language model, as far as its files tell: its graphs, its sizes and its special tokens. */
#pragma once

#include "workload/model/model.h"

typedef enum {
    IM_DECODER_ONLY,
    IM_ENCODES_TEXT,
    IM_ENCODES_AUDIO,
} im_encoding;

typedef struct {
    const im_model *model;
    im_model first, encoder; /* its other graphs; zeros where it has none */
    im_encoding encoding;
    json_t *decoder;  /* its stage's, but for the capacity */
    json_t *settings; /* config.json, with generation_config.json laid over it */
    json_t *frontend; /* for audio; see engine/logmel/config.h */
} im_language_model;

/* `model` was found as files.h says, and must outlive this. Refuses one that can be seen
 * not to generate. Close it even if this fails. */
bool im_language_open(const im_model *model, im_language_model *language, im_error *err);
/* Appends the stage of measure/worker/tokens.h. */
bool im_language_add_stage(const im_language_model *language, const json_t *params, size_t capacity,
                           bool choose, im_job *job, im_error *err);

/* The ids with which an encoder-decoder's answer starts; empty for any other model. The caller
 * frees these two. */
json_t *im_language_opening(const im_language_model *language);
/* The request of measure/worker/greedy.h, but for "most". */
json_t *im_language_rules(const im_language_model *language);
void im_language_close(im_language_model *language);
