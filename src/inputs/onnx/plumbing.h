/* Sizes through the operators that rearrange tensors. */
#pragma once

#include "inputs/onnx/flow.h"

extern const im_flow_rule im_flow_plumbing[];
