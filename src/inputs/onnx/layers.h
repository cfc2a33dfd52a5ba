/* Sizes through the operators that do a model's work, which also tell what each axis counts. */
#pragma once

#include "inputs/onnx/flow.h"

extern const im_flow_rule im_flow_layers[];
