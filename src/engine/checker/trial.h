/* One call's data: inputs that nobody could foresee, poisoned outputs, and the check afterwards. */
#pragma once

#include "engine/checker/problem.h"

typedef struct {
    const im_problem *problem;
    const im_layout *layout;
    uint8_t *inputs; /* the areas */
    uint8_t *outputs;
    const uint8_t *expected; /* laid out as the outputs are; not needed by the built-in problem */
    size_t threads;
    uint64_t poison; /* set by im_trial_draw */
} im_trial;

/* Draws the inputs with a fresh key from the system's entropy, and poisons outputs and guards. */
bool im_trial_draw(im_trial *trial, im_error *err);

/* These fail with the reason why the kernel is wrong. */
bool im_trial_check_guards(const im_trial *trial, im_error *err);
bool im_trial_check_values(const im_trial *trial, im_error *err);

/* For a worker that died: true, with the reason, if the mailbox shows that it did so by writing to
 * an input or by leaving its tensors. The sizes are those of the mapped areas. */
bool im_trial_explain_fault(const im_trial *trial, size_t inputs_size, size_t outputs_size,
                            im_error *err);
