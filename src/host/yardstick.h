/* A small fixed computation, whose time says how the machine is doing. */
#pragma once

#include <stddef.h>

/* Runs it `count` times, each for about a millisecond. */
void im_yardstick_time(double *samples_ns, size_t count);
