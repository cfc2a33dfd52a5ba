/* How much of the machine this process may use, containers' limits included. See host/machine.h
 * for `root`. */
#pragma once

#include <stdint.h>

/* In cores; infinite when there is none. */
double im_capacity_cpu_quota(const char *root);

/* The memory that could be taken now without swapping. */
uint64_t im_capacity_free_bytes(const char *root);

/* The processor time that the whole machine has used since it started, in the system's ticks; NaN
 * where it does not say. */
double im_capacity_busy_ticks(const char *root);
