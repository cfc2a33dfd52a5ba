/* Works out free sizes from the constant shape that their tensor is given. */
#pragma once

#include "inputs/onnx/flow.h"

/* The target may hold a -1, as a Reshape's does. */
void im_reshape_fit(im_flow *flow, const im_fact *data, const im_size *target, size_t rank);
