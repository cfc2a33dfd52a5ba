/* The submission spec: a JSON file that sets a submission's limits, and that Solution.solve gets.
 */
#pragma once

#include "measure/plan/plan.h"

/* Reads --spec-path, else the usual file if there is one, into the submissions' limits. A flag
 * outranks the file. `found` gets its full path, which the caller frees. */
bool im_rules_read(const im_spec *spec, im_limits *limits, bool *gpu_required, char **found,
                   im_error *err);

/* Writes one that describes the run, with the problem's description. */
bool im_rules_write(const char *path, const json_t *description, const im_result *result,
                    const im_limits *limits, im_error *err);
