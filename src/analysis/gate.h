/* The gate: holds a result to its demands, which pass, fail or cannot be decided. */
#pragma once

#include "analysis/demands.h"
#include "result/result.h"

/* In rising order of precedence. */
typedef enum {
    IM_GATE_PASSED,
    IM_GATE_UNDECIDED,
    IM_GATE_FAILED,
} im_gate_outcome;

/* Refuses to gate comparisons where there are none. The result needs no samples yet. */
bool im_gate_check(const im_gate *gate, const im_result *result, im_error *err);

/* These three are for the stopping rule, and need only a group's samples so far. */

/* How many samples the percentiles that it names need, of a phase or with NULL of whole calls. */
size_t im_gate_least_samples(const im_gate *gate, const char *phase);
/* Whether it has a demand on a ratio, which more repeats can decide. */
bool im_gate_looks(const im_gate *gate);
/* The worst outcome of those demands. It is undecided, too, while the mean may yet fail. */
im_gate_outcome im_gate_look(const im_gate *gate, const im_group *group);

/* Judges an analysed result, and records every check under "gate" in its details. A gate that is
 * not set passes, and records nothing. */
im_gate_outcome im_gate_judge(const im_gate *gate, im_result *result);

/* The worst outcome among the recorded checks. */
im_gate_outcome im_gate_outcome_of(const json_t *checks);
/* Makes the checks, which it takes over, those of the result's gate. */
im_gate_outcome im_gate_record(im_result *result, json_t *checks);
