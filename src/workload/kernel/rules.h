/* The submission spec: a JSON file that sets a submission's limits, and that Solution.solve gets.
 */
#pragma once

#include "workload/kernel/grading.h"

/* Reads --spec-path, else the usual file if there is one, into the submissions' limits and the
 * toolchain. A flag outranks the file. */
bool im_rules_read(const im_spec *spec, im_grading *grading, bool *gpu_required, im_error *err);

/* Writes one that describes the run, into the scratch folder. */
bool im_rules_write(im_grading *grading, im_error *err);
