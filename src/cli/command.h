/* The commands, and the exit codes that they end with. */
#pragma once

#include "workload/workload.h"

typedef enum {
    IM_EXIT_OK = 0,
    IM_EXIT_FAILED = 1,
    IM_EXIT_USAGE = 2,
    IM_EXIT_GATE_FAILED = 3,
    IM_EXIT_GATE_UNDECIDED = 4,
    IM_EXIT_INTERRUPTED = 130,
} im_exit;

typedef struct {
    const char *words; /* those after the program's name */
    const char *purpose;
} im_example;

typedef struct {
    const char *name;
    const char *operands;
    const char *summary;
    const im_example *examples;               /* up to one with no words */
    void (*add_options)(im_options *options); /* may be NULL */

    /* A command that measures gives its workload's planner. It then also takes the options of the
     * method, the limits and the reports. */
    im_planner *plan;
    /* Has the last word on such a command's exit code. May be NULL. */
    im_exit (*settle)(const im_spec *spec, const im_result *result, im_exit usual);

    /* Any other gives this. A message in `err` is printed for it. */
    im_exit (*perform)(im_spec *spec, im_error *err);
} im_command;

typedef struct {
    im_exit code;
    const char *meaning;
} im_exit_row;

/* Up to a row with no meaning. */
extern const im_exit_row im_exit_rows[];

/* NULL past the last. The first is meant when none is named. */
const im_command *im_command_at(size_t index);
im_options im_command_options(const im_command *command);
