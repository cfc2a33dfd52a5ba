/* Tokenizers as stages: one tensor of strings goes in, and "ids" comes out. A stage may have
 *   "max_length"   ids beyond it are dropped
 *   "dtype"        "int32" or "int64": the ids are copied for a model, within the timed call, as
 *                  [LENGTH] for a lone string and [BATCH, LENGTH] for a list.
 *                  Without it they stay as the tokenizer gave them, and are read as uint32.
 *   "pad_id"       with a "dtype": fills up each row to the longest, and to "least_length"
 * `control` takes an "op": "unload" drops the vocabulary, "load" reads it again, and "result"
 * replies with the "result_type" in which the last call gave its ids. */
#pragma once

#include "runtime/runtime.h"

/* The target is the vocabulary's file, and "encoding" as in engine/tokenizer/tokenizer.h. */
extern const im_runtime im_tokenizer_runtime;

/* "library" is tiktoken, hf, crayon or python, and the target what follows it in the name. For hf,
 * "file" is the tokenizer.json, or "why_no_file" says why there is none, and
 * "no_template" leaves out the special tokens. */
extern const im_runtime im_python_tokenizer;

/* Runs nothing. Its facts are "python", "executable" and "versions" {PACKAGE: VERSION or null};
 * with the stage key "devices", also "backends", "nvidia_smi" and "rocm_smi". */
extern const im_runtime im_python_packages;
