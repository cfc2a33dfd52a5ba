/* Reads a result file back. Keys that have no field go into the details, so that a workload's own
 * figures survive; all that is derived is worked out again from the samples. */
#pragma once

#include "result/result.h"

enum {
    IM_MAX_SAVED_CASES = 20000
};

/* The result comes out analysed. Free it even on failure. */
bool im_result_from_json(const json_t *json, im_result *result, im_error *err);
/* The same for a file or a pipe. Messages name the path. */
bool im_result_load(const char *path, im_result *result, im_error *err);
