/* Reads the trace that ONNX Runtime's profiler writes. */
#pragma once

#include "base/json.h"
#include "base/memory.h"

/* Appends {"name", "type", "ns"} to `nodes` for each node, with its own time in a typical call: a
 * node's subgraphs count for themselves. The first `skipped_calls` are passed over. Returns how
 * many calls were used. */
size_t im_trace_read(im_bytes trace, size_t skipped_calls, json_t *nodes);
