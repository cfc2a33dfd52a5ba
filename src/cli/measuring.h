/* What every command that measures does: check the destinations, run, report. */
#pragma once

#include "cli/exit.h"
#include "workload/run.h"

im_exit im_measuring_command(const im_workload *workload, const im_spec *spec, im_error *err);

/* Its steps, for a command that has the measuring done by another process. */

/* Else a pipe or shared file would take a closed stream's number, and get what is printed. */
void im_reserve_standard_streams(void);
/* Returns the flag that a signal sets from now on. One that is ignored, as under nohup, stays so.
 */
const volatile sig_atomic_t *im_catch_interruptions(void);
im_exit im_measuring_report(const im_workload *workload, const im_spec *spec,
                            const im_result *result, im_gate_outcome outcome, im_error *err);
