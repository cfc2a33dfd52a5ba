/* Compares what a kernel left with what is expected. */
#pragma once

#include "engine/checker/trial.h"

/* These fail with the reason why the kernel is wrong. */
bool im_trial_check_guards(const im_trial *trial, im_error *err);
/* `unanswered` is set if it failed because the reference gave NaN. */
bool im_trial_check_values(const im_trial *trial, bool *unanswered, im_error *err);

/* For a worker that died: true, with the reason, if the mailbox shows that it did so by writing to
 * an input or by leaving its tensors. The sizes are those of the mapped areas. */
bool im_trial_explain_fault(const im_trial *trial, size_t inputs_size, size_t outputs_size,
                            im_error *err);
