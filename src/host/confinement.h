/* Keeping hold of a process whose code is not trusted, and looking at it from outside. Only Linux
 * has these; elsewhere each says that it cannot. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

/* From now on this process and all that it starts stay in their process group, and cannot wake it
 * with a signal or a timer once it is stopped. Calls to leave seem to succeed, because build tools
 * make them. */
bool im_confinement_enter(void);

/* Reads a child's memory. */
bool im_confinement_read(pid_t pid, uint64_t address, void *into, size_t size);
/* Whether the system lets us. */
bool im_confinement_may_read(pid_t pid);

/* How long the process's first thread has so far been ready to run with no core to run on; 0 if
 * that is not known. */
double im_confinement_queued_ns(pid_t pid);
