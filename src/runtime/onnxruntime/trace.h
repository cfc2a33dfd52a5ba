/* Reads the trace that ONNX Runtime's profiler writes. */
#pragma once

#include "base/json.h"
#include "base/memory.h"

/* A runtime's `read_profile`. A node's subgraphs count for themselves. */
size_t im_trace_read(im_bytes trace, size_t skipped_calls, json_t *nodes);
