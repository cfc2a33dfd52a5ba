/* What every command that measures does: check the destinations, run, report. */
#pragma once

#include "cli/exit.h"
#include "workload/run.h"

im_exit im_measuring_command(const im_workload *workload, const im_spec *spec, im_error *err);
