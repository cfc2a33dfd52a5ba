/* One group of the tokenizer suite: every implementation on one text, with their ids checked. */
#pragma once

#include "measure/plan/plan.h"
#include "workload/tokenizer/implementation.h"

typedef struct {
    im_implementation *items;
    size_t count;
} im_implementations;

typedef struct {
    const char *name;
    im_bytes content;
    bool repeated;
    const char *guess; /* as from im_textfile_decode */
} im_suite_text;

/* The implementations must outlive the plan's groups. */
bool im_tokenizer_add_group(im_implementations *ways, im_suite_text text, const json_t *params,
                            im_plan *plan, im_error *err);

extern const im_metric im_mb_per_second, im_first_pass_mb_per_second, im_tokens_per_second;
