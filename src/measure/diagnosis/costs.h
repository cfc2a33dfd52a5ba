/* Turns the profiler's times into shares of a call that was timed without it. */
#pragma once

#include "base/json.h"

/* From nodes as a runtime's read_profile gives them to {"operators", "nodes"}, each dearest first,
 * with a "share" and the "ms" that this share is of the call. */
json_t *im_costs_of(const json_t *nodes, double call_ns);

/* [{"type", "ms", "reference_ms"}] for two such objects, the largest difference first. */
json_t *im_costs_differences(const json_t *costs, const json_t *reference);
