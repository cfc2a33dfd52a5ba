/* `infermeter suite`, and any command that measures when it has --on. */
#pragma once

#include "cli/exit.h"
#include "workload/workload.h"

void im_suite_add_options(im_options *options);
im_exit im_suite_command(const im_spec *spec, im_error *err);

/* `options` are all that the spec was parsed with. */
im_exit im_remote_command(const im_workload *workload, const im_options *options,
                          const im_spec *spec, im_error *err);
