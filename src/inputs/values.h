/* Turns an input's role into its elements, once the sizes are known. */
#pragma once

#include "inputs/choice.h"

/* Makes the layout's fills. */
void im_values_choose(const im_inputs *inputs, im_layout *layout);
