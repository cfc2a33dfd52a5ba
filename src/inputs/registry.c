#include "inputs/registry.h"

#include "inputs/onnx/hints.h"

im_hints im_hints_of(const im_onnx_model *model)
{
    return im_onnx_hints(model ? im_onnx_graph_of(model) : NULL);
}
