/* An episode of a model with a state: each set of inputs is one step, such as a chunk of audio.
 *
 * Its stage has "carries": [{"input": NAME, "output": NAME}]. The first set starts an episode, and
 * holds the state to start from. Any other gets the outputs of the call before it, and need not
 * have those inputs. A set that is run twice running gets the same state twice, so the untimed
 * calls that open a slice leave no trace. States are handed on off the clock. */
#pragma once

#include "runtime/runtime.h"

/* Stands in for the runtime that the stage names. */
extern const im_runtime im_carrying;
