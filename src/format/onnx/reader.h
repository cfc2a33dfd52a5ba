/* Reads a model's nodes and values into one flat graph. */
#pragma once

#include "format/onnx/graph.h"

/* The graph borrows the bytes. With `mapped`, they are a read-only mapping of a file, whose pages
 * are given back as weights are passed. Free the graph whatever the outcome. */
bool im_onnx_graph_read(im_bytes bytes, bool mapped, im_onnx_graph *graph, im_error *err);
