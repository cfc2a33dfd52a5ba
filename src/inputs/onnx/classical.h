/* Sizes through ONNX-ML's operators, whose attributes say how many features they take. */
#pragma once

#include "inputs/onnx/flow.h"

extern const im_flow_rule im_flow_classical[];
