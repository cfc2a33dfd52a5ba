/* The instruction sets that a build of llama.cpp uses, beside those that the processor has. */
#pragma once

#include "base/json.h"
#include "base/simd.h"
#include "runtime/llamacpp/shim.h"

/* An array of their names, in rising order. The caller frees it. */
json_t *im_llama_instruction_sets(const im_llama_shim *shim);
/* The best that a processor of the tier has and the build leaves unused, or NULL. */
const char *im_llama_unused_set(const json_t *sets, im_simd tier);
