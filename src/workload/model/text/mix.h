/* The lengths of a file's rows: how they are batched, which batches are timed, and the padding. */
#pragma once

#include "workload/model/feed.h"

typedef struct {
    size_t limit;        /* to which rows were truncated */
    size_t fixed_length; /* to which all are padded, or 0 */
    double *lengths;     /* in tokens, row by row; sorted once it is planned */
    size_t count, longest;

    size_t *order; /* see im_feed_rows */
    size_t *calls; /* those that are timed */
    size_t call_count, timed_rows;
    double padding; /* as a share of those calls */
} im_text_mix;

void im_text_mix_add(im_text_mix *mix, size_t length);
/* Also sets the feeding's rows. */
void im_text_mix_plan(im_text_mix *mix, size_t per_call, im_feeding *feeding);

/* " (5 to 80 tokens, median 21)" */
void im_text_mix_describe(const im_text_mix *mix, im_buffer *out);
/* The result's "token_lengths". */
json_t *im_text_mix_to_json(const im_text_mix *mix);
void im_text_mix_free(im_text_mix *mix);
