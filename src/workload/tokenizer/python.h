/* The tokenizers that live in the Python host, and what that host's interpreter has installed. */
#pragma once

#include "plan/job.h"
#include "plan/method.h"

bool im_python_tokenizer_add_stage(const char *target, const json_t *params, const json_t *keys,
                                   im_job *job, im_error *err);

/* {"python": VERSION, "executable", "versions": {PACKAGE: VERSION or null}}, and with `devices`
 * also "backends", "nvidia_smi" and "rocm_smi". NULL if no interpreter would start. */
json_t *im_python_environment(const json_t *params, const im_limits *limits, bool devices,
                              im_error *err);
