/* Sees a graph's constants through casts, broadcasts and quantisation. */
#pragma once

#include "format/onnx/graph.h"

/* The one number that an operand holds throughout. */
bool im_literal_operand(const im_onnx_node *node, size_t position, double *number);
/* Whether the value is stored in the model, or is a scale that quantisation worked out. */
bool im_literal_is_weight(const im_onnx_value *value);
