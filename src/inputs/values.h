/* Turns an input's role into its elements, once the sizes are known. */
#pragma once

#include "inputs/choice.h"

/* For an input that has no data of its own. */
im_fill im_layout_fill(const im_inputs *inputs, const im_layout *layout, size_t input);
