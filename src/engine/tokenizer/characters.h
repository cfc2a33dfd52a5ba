/* The normalisers that treat nearly every character by itself. What they make of each is
 * remembered, and only the lines in which a character's neighbours may matter are worked out in
 * full. */
#pragma once

#include "engine/tokenizer/charsmap.h"
#include "engine/tokenizer/forms.h"

/* The bits in a table of edits. */
enum {
    IM_EDIT_DROP = 1 << 0,
    IM_EDIT_BLANK = 1 << 1, /* becomes a space */
    IM_EDIT_PAD = 1 << 2,   /* gets a space on either side */
    IM_EDIT_LOWER = 1 << 3,
};

/* The caller sets the map, or the edits. BERT's may go on to decompose, and edit again. */
typedef struct {
    im_charsmap map;
    uint8_t *edits, *later_edits;
    im_normal_form decomposition;
    im_scratch edited, decomposed, learnt;
    struct im_character_memo *memo;
} im_characters;

/* Adds the result; it stops early once `out` has grown past the limit. */
void im_characters_apply(im_characters *c, im_bytes text, size_t limit, im_scratch *out);
void im_characters_free(im_characters *c);
