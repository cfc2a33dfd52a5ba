/* The last resort: what the names of inputs and dimensions suggest. */
#pragma once

#include "inputs/study.h"

/* Whether a word of the name starts with one of these, which spaces separate; one that ends in "."
 * must be the whole word. Words part at punctuation, digits and capitals. */
bool im_name_suggests(const char *name, const char *words);
im_axis_kind im_name_axis_kind(const char *symbol);

/* Gives roles to the inputs that the graph left open. The signature is for its outputs. */
void im_names_read(im_study *study, const im_signature *signature);
