/* Gives every free axis a size: the user's, one that follows from another, or one of its kind. */
#pragma once

#include "inputs/choice.h"

/* Free the layout whatever the outcome. */
bool im_layout_make(const im_inputs *inputs, size_t set, im_layout *layout, im_error *err);
void im_layout_free(im_layout *layout);
