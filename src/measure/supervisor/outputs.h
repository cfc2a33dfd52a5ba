/* Checks each case's outputs, and compares them with those of the group's reference. */
#pragma once

#include "measure/supervisor/runner.h"

/* The reference, and its outputs for as many input sets as are worth keeping. Zero holds none. */
typedef struct {
    im_runner *runner;
    im_input_sets outputs;
} im_expected;

/* For a worker that has just made its first call. The first case to pass becomes the reference. */
bool im_outputs_check(im_runner *runner, im_expected *expected);

/* Frees them. If their case has failed since, another is now the reference, and what was found
 * against this one is withdrawn. */
void im_outputs_finish(im_group *group, im_expected *expected);
