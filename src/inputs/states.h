/* Which inputs of a model hold its state, and which outputs hand it back. */
#pragma once

#include "inputs/study.h"

bool im_states_has(const im_study *study, size_t input);

/* Adds input -> output to `pairs` for each state that is not in it yet, where its name, the graph,
 * or its type and shape leave no choice. */
void im_states_pair(const im_study *study, const im_signature *signature, json_t *pairs);
