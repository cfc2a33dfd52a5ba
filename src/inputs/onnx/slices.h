/* Sizes through the operators that take part of a tensor. */
#pragma once

#include "inputs/onnx/flow.h"

extern const im_flow_rule im_flow_slices[];
