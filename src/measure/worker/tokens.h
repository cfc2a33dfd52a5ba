/* An episode of a language model: the first set of inputs is the prefill, and each later one a
 * step.
 *
 * Its stage has "decoder" (see runtime/decoder.h). Every set has int32 "ids" to feed. The first may
 * also have "held", the ids that the cache is to hold before it, or an encoder's "source": ids, or
 * a waveform for the stage's "frontend" (see engine/logmel/config.h). With "choose" in the stage, a
 * step includes finding the likeliest token.
 *
 * Steps may come in any order: off the clock, the cache is first brought to where each starts. The
 * output is the last logits, or with "all_logits" in the stage, those of each of the step's ids.
 * The facts have the traits under "decoder". `control` answers "most"   as greedy.h says, from the
 * first set "text"   with "ids", and "ids" with "text", where the decoder has a tokenizer nothing
 * with "cache_bytes" */
#pragma once

#include "runtime/runtime.h"

/* Stands in for the runtime that the stage names. */
extern const im_runtime im_token_steps;
