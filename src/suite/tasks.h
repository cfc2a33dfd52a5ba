/* What becomes of a suite's tasks: each result is saved at once, and in the end they make one. */
#pragma once

#include "suite/suite.h"

/* Makes the tasks. One whose result is saved, for the same words and files, is over at once, unless
 * a case of it failed. */
void im_tasks_make(im_suite *suite);

/* Takes the output of the task's script. False, with the task still open, if that holds no whole
 * answer. `errors` is what the script said besides. */
bool im_task_answer(im_suite *suite, im_task *task, const char *output, const char *errors);
void im_task_fail(im_suite *suite, im_task *task, const char *message);

/* Moves all the results into one, in which a task that gave none is a case that failed or, if it
 * was never over, was skipped. */
void im_tasks_merge(im_suite *suite, im_result *merged);
