/* Sizes through operators that broadcast, and the sums that a graph does on its own shapes. */
#pragma once

#include "inputs/onnx/flow.h"

extern const im_flow_rule im_flow_arithmetic[];
