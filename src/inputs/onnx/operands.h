/* Values for an input that is an operator's shape, axes or count. They give the output the shape
 * that the model declares for it where there is one, and otherwise keep the data's size. */
#pragma once

#include "inputs/onnx/facts.h"

im_fill im_operand_fill(const im_study *study, const im_shape *shapes, size_t input, double extent);
