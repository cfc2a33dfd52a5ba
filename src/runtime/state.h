/* Outputs of one call that are inputs of the next. */
#pragma once

#include "runtime/runtime.h"

typedef struct {
    const char *output;
    im_tensor value; /* a view, under the input's name */
    size_t position; /* where the output was last found */
    void *copy;      /* what it is a view of, if the runtime cannot hold its outputs */
    size_t copy_bytes;
} im_state;

/* Gives each state the value of its output, which is among those of the session's last call. The
 * values hold until the next are taken. Nothing is copied if the runtime has `hold`. */
bool im_states_take(const im_runtime *runtime, void *session, const im_tensors *outputs,
                    im_state *states, size_t count, im_error *err);
