/* Unicode's normal forms, for the characters that the reference's older tables know. */
#pragma once

#include "engine/tokenizer/scratch.h"

typedef struct {
    bool compatible; /* the K of NFKC and NFKD */
    bool composed;
    uint8_t *classes;
    im_scratch codes, sorted;
} im_normal_form;

void im_normal_form_init(im_normal_form *form, bool compatible, bool composed);
void im_normal_form_free(im_normal_form *form);
/* Returns the text itself, or else the contents of `out`, which is empty before. */
im_bytes im_normal_form_apply(im_normal_form *form, im_bytes text, im_scratch *out);
