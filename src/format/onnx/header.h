/* Reads what stands around the graph in a model's message. */
#pragma once

#include "format/onnx/reading.h"

/* Whether the bytes are a message that holds a graph, or the start of one. */
bool im_onnx_is_model(im_bytes bytes);
/* Reads the opsets and lists the functions, and finds the graph's message. */
bool im_onnx_read_header(im_onnx_reader *reader, im_bytes bytes, im_bytes *graph);
