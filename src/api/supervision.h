/* Measures functions from a process of its own. The supervisor stops, kills and reaps workers, so
 * it must not share the caller's signal handlers; and every worker is forked from one snapshot. */
#pragma once

#include "api/function.h"

/* Appends the result file to `json`. The settings are those of measure/plan/method.h. */
bool im_supervise_functions(const im_function *functions, size_t count, const im_spec *settings,
                            im_buffer *json, im_error *err);
