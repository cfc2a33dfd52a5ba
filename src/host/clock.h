/* The clocks. Tests link their own in place of this file. */
#pragma once

#include <stdint.h>

/* Monotonic, and the same in every process of the machine. */
int64_t im_clock_ns(void);
/* Processor time used so far by all the threads of this process. */
int64_t im_clock_cpu_ns(void);
/* The same for the calling thread. */
int64_t im_clock_thread_cpu_ns(void);
void im_clock_sleep_until(int64_t deadline_ns);
/* The cost of reading im_clock_ns, or its tick if that is longer. */
double im_clock_grain_ns(void);
