/* Sets an old result against a new one. */
#pragma once

#include "analysis/gate.h"

/* Fills `changes` with an analysed group for each case that both have, and describes the two runs
 * and the cases left over under "compare" in its details. The paired cases are moved out of `old`
 * and `new`, which can then only be freed. */
void im_changes_between(im_result *old, im_result *new, const char *const files[2],
                        double threshold, im_result *changes);

/* As im_gate_judge, for any saved result. If it is such a comparison, a case that has gone from the
 * new side leaves a relative gate undecided. */
im_gate_outcome im_changes_judge(const im_gate *gate, im_result *result);

/* Adds "KEY was A and is B" for each key in which two objects differ. */
void im_describe_changes(im_buffer *out, const json_t *old, const json_t *new);
