/* Asks the user's interpreter what it has installed. */
#pragma once

#include "plan/method.h"

/* The facts of im_python_packages, which the caller frees. NULL if no interpreter would start. */
json_t *im_python_environment(const json_t *params, const im_limits *limits, bool devices,
                              im_error *err);
