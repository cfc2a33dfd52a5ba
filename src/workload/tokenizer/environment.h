/* Asks the user's interpreter what it has installed. */
#pragma once

#include "measure/plan/method.h"
#include "result/result.h"

/* The facts of im_python_packages, which the caller frees. With NULL, `status` says whether there
 * is no usable interpreter, which skips what needs one, or whether it crashed or hung. */
json_t *im_python_environment(const json_t *params, const im_limits *limits, bool devices,
                              im_status *status, im_error *err);
