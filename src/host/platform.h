/* The calls on processes and files that each operating system spells differently. */
#pragma once

#include "base/error.h"

#include <stddef.h>
#include <stdint.h>
#include <sys/stat.h>
#include <sys/types.h>

typedef struct {
    uint64_t resident_bytes;
    uint64_t peak_bytes; /* of this program alone: unlike ru_maxrss, nothing is inherited */
} im_memory_use;

/* May be zeros once the process has ended. */
im_memory_use im_platform_memory_use(pid_t pid);
/* How much of that lies in pages that other processes have too. */
uint64_t im_platform_shared_bytes(pid_t pid);

struct timespec im_platform_modified(const struct stat *file);

/* The running program's file. The caller frees it. */
char *im_platform_executable(void);

/* How many cores this process may run on. */
size_t im_platform_allowed_cores(void);
/* Fails unless a child can be pinned to the core of this number. */
bool im_platform_check_core(int core, im_error *err);

/* The core that the calling thread is on; -1 where the system does not say. */
int im_platform_core(void);
/* Takes the calling thread there if it may go, and leaves it free to be moved again. */
void im_platform_move_to(int core);

/* For a child between fork and exec: it dies with its parent even while stopped. On Linux it is
 * also the first to go when memory runs out, and keeps to the cores listed, if any are. */
void im_platform_adopt(pid_t parent, const int *cores, size_t core_count);
