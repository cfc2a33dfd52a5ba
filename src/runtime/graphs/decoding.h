/* Decodes tokens through any runtime that executes tensors, by handing a graph's cache back to it.
 *
 * Beside "capacity", the stage's "decoder" has
 *   "step"      {"target", "signature"} of the graph that takes a cache
 *   "first"     likewise, if another graph makes the first one; "encoder", if there is one
 *   "shared"    true if the step may write its cache into the buffer that it reads it from
 *   "vocabulary", "context", "heads", "head_size" and "weight_bytes", where they are known */
#pragma once

#include "runtime/runtime.h"

/* The table to `start`, `load` and `describe` a stage of this runtime with, and whose `decoder` to
 * use: the runtime itself, if it has one. */
const im_runtime *im_decoding_runtime(const im_runtime *runtime);
