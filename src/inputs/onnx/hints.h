/* What an ONNX graph tells of its inputs. */
#pragma once

#include "format/onnx/graph.h"
#include "inputs/hints.h"

/* Takes NULL. The hints borrow the graph. */
im_hints im_onnx_hints(const im_onnx_graph *graph);
