/* How a group is measured, and the limits that its workers run under. */
#pragma once

#include "analysis/gate.h"
#include "spec/spec.h"

#include <signal.h>

typedef struct {
    bool warmup_given; /* else until the timings settle */
    size_t warmup_calls;
    double warmup_ns;
    size_t iterations; /* 0, here and below, leaves it to the method */
    size_t repeats;
    double budget_ns;
    double precision;
    double threshold;
    double interval_ns;
    double atol;
    double rtol;
    uint64_t seed;
    im_gate gate;

    /* For workloads to set. */
    bool whole_passes;    /* every input set is timed equally often, though counts must rise */
    bool unbroken_passes; /* and no pass is cut among processes */
    bool single_calls;    /* a slice is one call, with none untimed before it */
    /* With whole passes: a call is an episode of this many steps, one for each input set, and the
     * counts above are of steps. See measure/supervisor/episodes.h. */
    size_t episode_steps;
} im_method;

typedef struct {
    double timeout_ns; /* for one load or call */
    uint64_t max_bytes;
    int *cores;
    size_t core_count;
    bool show_output;
    const volatile sig_atomic_t *interrupted; /* may be NULL */
} im_limits;

extern const im_option_set im_method_options;
extern const im_option_set im_limit_options;

im_method im_method_from_spec(const im_spec *spec);
/* The caller frees limits->cores. */
bool im_limits_from_spec(const im_spec *spec, im_limits *limits, im_error *err);
bool im_limits_interrupted(const im_limits *limits);
