/* Every workload, and the way back to its own from a saved result. */
#pragma once

#include "workload/workload.h"

/* NULL past the last. The first is meant when no command is named. */
const im_workload *im_workload_at(size_t index);
/* NULL for a kind that none makes, such as a later release's. */
const im_workload *im_workload_of(const im_case *record);

/* Analyses a result that was just read, with the metrics of its workloads. */
void im_result_restore(im_result *result);
/* Reads a file or a pipe, and restores it. Free the result even on failure. */
bool im_result_open(const char *path, im_result *result, im_error *err);
