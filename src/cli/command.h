/* The commands, and the exit codes that they end with. */
#pragma once

#include "cli/exit.h"
#include "workload/workload.h"

typedef struct {
    im_exit code;
    const char *meaning;
} im_exit_row;

/* Up to a row with no meaning. */
extern const im_exit_row im_exit_rows[];

/* NULL past the last. The first is meant when none is named. */
const im_command *im_command_at(size_t index);
im_options im_command_options(const im_command *command);
/* NULL for a command that measures nothing. */
const im_workload *im_command_workload(const im_command *command);
/* Carries out such a command. A message in `err` is printed for it. */
im_exit im_command_perform(const im_command *command, const im_spec *spec, im_error *err);
