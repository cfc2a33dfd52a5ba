/* Tells from an output's name, shape and first values what kind of thing it is. */
#pragma once

#include "quality/view.h"

/* The names of all but the first, in order. */
#define IM_OUTPUT_KINDS "embeddings|classes|scores|language|transcripts|signal"

typedef enum {
    IM_OUTPUT_UNKNOWN,
    IM_OUTPUT_EMBEDDINGS,
    IM_OUTPUT_CLASSES,
    IM_OUTPUT_SCORES, /* one number to a row */
    IM_OUTPUT_LANGUAGE,
    IM_OUTPUT_TRANSCRIPTS,
    IM_OUTPUT_SIGNAL,
} im_output_kind;

const char *im_output_kind_name(im_output_kind kind);
/* Unknown for any other name, and for NULL. */
im_output_kind im_output_kind_named(const char *name);

/* The one that says most of a model's answer; NULL if none is a dense tensor. */
const im_tensor *im_output_choose(const im_tensors *outputs, im_output_kind kind);
im_output_kind im_output_kind_of(const im_view *view, bool labelled);
/* Whether its first vector is probabilities, and not logits. `expected` is that the reference's
 * were, and allows for a quantised sum. */
bool im_output_is_distribution(const im_view *view, bool expected);
