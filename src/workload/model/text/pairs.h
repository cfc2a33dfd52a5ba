/* Joins two texts into one row for a reranker, with the ids and segments that `tokenizers` gives.
 */
#pragma once

#include "workload/model/text/encoder.h"

typedef struct {
    im_encoded items; /* the special tokens, and a mark for each of the texts */
    size_t room;      /* for the texts' own tokens */
    bool segmented;   /* some segment is not 0 */
} im_pair_template;

/* From the file's post_processor. Free the items even if this fails. */
bool im_pair_template_read(const im_tokenizer_file *file, size_t max_length, im_pair_template *pair,
                           im_error *err);
/* The encoder must neither add special tokens nor truncate. The longer text is cut first. */
bool im_pair_encode(const im_pair_template *pair, im_encoder *encoder, im_bytes first,
                    im_bytes second, im_encoded *row, im_error *err);
