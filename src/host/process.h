/* Child processes that cannot outlive us. Each leads a process group, so that the terminal's
 * Ctrl-C passes it by and a signal from us reaches its own children too. */
#pragma once

#include "base/error.h"

#include <stddef.h>
#include <sys/types.h>

typedef struct {
    const char *const *argv; /* argv[0] is looked up on PATH unless it holds a slash */
    int output;              /* becomes its standard output and error; its input is empty */
    const int *descriptors;  /* become 3, 4 and so on */
    size_t descriptor_count;
    const int *cores;
    size_t core_count;
} im_launch;

bool im_process_start(const im_launch *launch, pid_t *pid, im_error *err);
/* The child is a copy of this process, which calls the function and exits with what that returns.
 * It has no use for `argv` or `descriptors`: those from 3 on stay as they are. No signal is caught,
 * ignored or blocked in it. */
bool im_process_fork(const im_launch *launch, int (*function)(void *context), void *context,
                     pid_t *pid, im_error *err);
/* Returns its wait status once it has gone: 0 if SIGCHLD is ignored or a handler reaps it. */
int im_process_wait(pid_t pid);

/* Tells its group to stop, and returns at once. */
void im_process_halt(pid_t pid);
/* The same, but returns once all its threads have stopped, it has ended, or seconds have gone. */
void im_process_stop(pid_t pid);
void im_process_resume(pid_t pid);
bool im_process_has_ended(pid_t pid);

/* Kills the group and returns the leader's wait status, which is its own if it had ended. */
int im_process_end(pid_t pid);
