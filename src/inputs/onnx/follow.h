/* Follows sizes through a graph as formulas of the inputs' free axes. It is not complete shape
 * inference: what an operator leaves unknown only means that less is learnt after it. */
#pragma once

#include "inputs/onnx/facts.h"

/* Makes the study's facts, and marks and links its axes. */
void im_follow_sizes(im_study *study);
