/* Reads a result file back, as it was saved. Keys that have no field go into the details, and every
 * figure's metric is foreign, so that nothing is lost. To have it analysed too, see im_result_open
 * in workload/registry.h. */
#pragma once

#include "result/result.h"

enum {
    IM_MAX_SAVED_CASES = 20000
};

/* Free the result even on failure. */
bool im_result_from_json(const json_t *json, im_result *result, im_error *err);
/* The same for a file or a pipe. Messages name the path. */
bool im_result_read(const char *path, im_result *result, im_error *err);
