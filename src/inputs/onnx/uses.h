/* What each operator makes of each of its operands, where that limits the values it may have. */
#pragma once

#include "inputs/onnx/facts.h"

/* The role that a value has by being this operand, if it arrives unchanged. */
im_clue im_use_clue(const im_study *study, const im_onnx_node *node, size_t position);

/* The first of the strings or numbers that an encoder lists. */
json_t *im_use_categories(const im_onnx_attribute *list);

/* Whether the node's outputs hold this operand's elements, rearranged at most. */
bool im_use_passes(const im_onnx_node *node, size_t position);

/* Whether it is a product of matrices, quantised or not. */
bool im_use_multiplies(const im_onnx_node *node);

/* Whether the operand is data that a layer works on, which no mask or setting is. */
bool im_use_is_layer(const im_onnx_node *node, size_t position);
