/* What every command that measures does: plan, check the destinations, supervise, report. */
#pragma once

#include "cli/command.h"

/* `words` is the command line after the program's name. */
im_exit im_measuring_command(const im_workload *workload, im_spec *spec, json_t *words,
                             im_error *err);
