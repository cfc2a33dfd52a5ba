/* Native libraries that come in Python packages. */
#pragma once

#include "base/json.h"

/* The first file that starts with `prefix`: in `folder` under a place that the interpreter of
 * `params` imports from, or else in its environment's lib, where conda puts it. If there is none,
 * the message says how to install `package`. The caller frees the path. */
bool im_python_find_library(const json_t *params, const char *package, const char *folder,
                            const char *prefix, char **path, im_error *err);
