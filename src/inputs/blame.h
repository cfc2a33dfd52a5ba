/* Works out from a runtime's message which inputs are likely to have made a call fail. */
#pragma once

#include "inputs/choice.h"

enum {
    IM_MAX_SUSPECTS = 6
};

typedef struct {
    const im_inputs *inputs;
    size_t place;                     /* as in im_failure_site */
    size_t suspects[IM_MAX_SUSPECTS]; /* inputs that hold a guess, nearest the node first */
    size_t count;
    const char *sized; /* the nearest input whose shape the user had a say in, or NULL */
} im_blame;

im_blame im_blame_find(const im_inputs *inputs, const char *message);

/* False, with an explanation put before the runtime's message, when a size or value that the user
 * gave is past the end of one of the model's tables. */
bool im_blame_clears_user(const im_inputs *inputs, im_error *err);

bool im_size_was_guessed(const im_inputs *inputs, im_axis_id axis);
bool im_has_guessed_size(const im_inputs *inputs, size_t input);
/* Whether the input's values were guessed, and are of a kind that can make a model fail. */
bool im_values_matter(const im_inputs *inputs, size_t input);
