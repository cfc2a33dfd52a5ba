/* ONNX files. The graph is read in place, without touching the weights. */
#pragma once

#include "format/format.h"
#include "format/onnx/graph.h"

extern const im_format im_onnx_format;

/* NULL for no file, or one of another format. Its inputs and outputs are in the signature's order.
 */
const im_onnx_graph *im_onnx_graph_of(const im_model_file *file);
