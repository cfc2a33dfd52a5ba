/* The physical cores that workers may use, and how to share them out. Not for workers. */
#pragma once

#include <stddef.h>

typedef struct {
    int *cpus; /* the system's numbers of its hardware threads */
    size_t cpu_count;
} im_core;

/* Neighbours in the list are neighbours in the machine. */
typedef struct {
    im_core *items;
    size_t count;
    size_t usable; /* how many of them the CPU quota pays for; at least 1 */
} im_cores;

/* Those within the affinity mask, and among the `pinned` hardware threads if there are any. */
im_cores im_cores_find(const int *pinned, size_t pinned_count);
/* The hardware threads of one of `shares` equal shares. The caller frees its `cpus`. */
im_core im_cores_share(const im_cores *cores, size_t index, size_t shares);
void im_cores_free(im_cores *cores);
