#include "inputs/registry.h"

#include "format/onnx/onnx.h"
#include "inputs/onnx/hints.h"

im_hints im_hints_of(const im_model_file *file)
{
    im_hints hints = im_onnx_hints(im_onnx_graph_of(file));
    hints.config = file ? file->config : NULL;
    return hints;
}
