/* Small fixed computations, whose times say how the machine is doing. */
#pragma once

#include <stddef.h>

/* Runs a sweep over a megabyte `count` times, each for about a millisecond. */
void im_yardstick_time(double *samples_ns, size_t count);

/* The time of a small matrix product, taken a few times within a fifth of a millisecond. It needs
 * only a few kilobytes of stack, so a worker can run it between slices, on the core that they ran
 * on. Saved results are compared by it: it must never change. */
double im_yardstick_glance_ns(void);
