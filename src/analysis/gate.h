/* The gate: demands on a result, which pass, fail or cannot be decided. */
#pragma once

#include "result/result.h"
#include "spec/spec.h"

/* In rising order of precedence. */
typedef enum {
    IM_GATE_PASSED,
    IM_GATE_UNDECIDED,
    IM_GATE_FAILED,
} im_gate_outcome;

enum {
    IM_GATE_LIMITS = 9
};

/* Zero demands nothing. */
typedef struct {
    double most_ratio; /* of a case's time over its reference's */
    bool same_outputs;
    double limits[IM_GATE_LIMITS]; /* in nanoseconds or bytes */
} im_gate;

extern const im_option_set im_gate_options;

bool im_gate_from_spec(const im_spec *spec, im_gate *gate, im_error *err);
bool im_gate_is_set(const im_gate *gate);
/* Refuses to gate comparisons where there are none. The result needs no samples yet. */
bool im_gate_check(const im_gate *gate, const im_result *result, im_error *err);

/* How many samples the limited percentiles need. */
size_t im_gate_least_samples(const im_gate *gate);
im_gate_outcome im_gate_slowdown(im_ratio estimate, double most_ratio);

/* Judges an analysed result, and records every check under "gate" in its details. A gate that is
 * not set passes, and records nothing. */
im_gate_outcome im_gate_judge(const im_gate *gate, im_result *result);

/* The worst outcome among the recorded checks. */
im_gate_outcome im_gate_outcome_of(const json_t *checks);
const char *im_gate_outcome_name(im_gate_outcome outcome);
