#include "runtime/state.h"

#include "base/str.h"

#include <string.h>

static const im_tensor *find_output(const im_tensors *outputs, im_state *state)
{
    if (state->position < outputs->count
        && im_str_equal(outputs->items[state->position].name, state->output)) {
        return &outputs->items[state->position];
    }
    const im_tensor *found = im_tensors_find(outputs, state->output);
    state->position = found ? (size_t)(found - outputs->items) : 0;
    return found;
}

/* An output that is a view of the last copy is no larger than it, and so is not freed here. */
static void copy_value(im_state *state)
{
    if (!state->copy || state->copy_bytes < state->value.bytes) {
        state->copy_bytes = state->value.bytes + state->copy_bytes / 2;
        free(state->copy);
        state->copy = im_alloc(state->copy_bytes, 1);
    }
    if (state->value.bytes) {
        memmove(state->copy, state->value.data, state->value.bytes);
    }
    state->value.data = state->copy;
}

bool im_states_take(const im_runtime *runtime, void *session, const im_tensors *outputs,
                    im_state *states, size_t count, im_error *err)
{
    for (im_state *state = states; state < states + count; state++) {
        const im_tensor *output = find_output(outputs, state);
        char *input = state->value.name;
        if (!output || output->kind != IM_VALUE_TENSOR || output->dtype == IM_STRING) {
            return im_fail(err,
                           "the model gave no tensor of numbers called \"%s\" to carry into "
                           "\"%s\"; check the output's name",
                           state->output, input);
        }
        state->value = *output;
        state->value.name = input;
        state->value.borrowed = true;
        if (runtime->hold) {
            runtime->hold(session, state->position);
        } else {
            copy_value(state);
        }
    }
    return true;
}
