/* The native tokenizer as a stage: a tensor of strings goes in, and their ids come out.
 *
 * The target is the vocabulary's file. A tokenizer's stage, here or in the Python host, may have
 *   "encoding"     for a rank file; see tokenizer/tokenizer.h
 *   "max_length"   ids beyond it are dropped
 *   "dtype"        "int32" or "int64": the ids are copied for a model, within the timed call, as
 *                  [LENGTH] for a lone string and [BATCH, LENGTH] for a list of equally long ones.
 *                  Without it they stay as the tokenizer gave them, and are read as uint32.
 * It describes that form as "result_type". Its `control` takes {"op": "unload"}, which drops the
 * vocabulary, and {"op": "load"}, which reads it again. */
#pragma once

#include "runtime/runtime.h"

extern const im_runtime im_tokenizer_runtime;
