/* How fast the memory that a kernel works in can be. */
#pragma once

#include "workload/kernel/grading.h"

typedef struct {
    double gb_per_sec;       /* measured; NaN if it could not be */
    double cache_bytes;      /* no more than this can come from a cache instead */
    double cache_gb_per_sec; /* and no cache is faster than this */
} im_bandwidth_limit;

/* Measures each kind of memory once in a run, with the best of a few calls of our own kernel on
 * vectors much larger than the caches. `record` is the program's case. */
im_bandwidth_limit im_bandwidth_limit_for(im_grading *grading, const im_program *program,
                                          const im_case *record);

/* GB/s of the host's memory, as that many threads reach it; NaN if it could not be measured. */
double im_bandwidth_of_host(im_plan *plan, size_t threads);

/* Generous, so that noise during the measurement does not make an honest result look impossible. */
bool im_bandwidth_is_possible(im_bandwidth_limit limit, double bytes, double time_ns);
