/* A run: a spec goes in, and a result comes out. It prints nothing and writes no report. */
#pragma once

#include "measure/supervisor/measure.h"
#include "workload/workload.h"

/* How the caller takes part. Any may be NULL. */
typedef struct {
    /* Once the cases are planned, and before any is timed. False ends the run. */
    bool (*begin)(const im_spec *spec, const im_result *planned, im_error *err);
    const im_progress *progress;
    const volatile sig_atomic_t *interrupted; /* once it is set, the run keeps what it has */
} im_run_hooks;

extern const im_option_set im_tag_options;

/* The workload's own, and those of the method, the limits, the gate and the tags. */
im_options im_run_options(const im_workload *workload);
/* `options` are those, and any that the caller adds. Free the spec even if this fails. */
bool im_run_spec(const im_workload *workload, const im_options *options, const char *const *words,
                 size_t count, im_spec *spec, im_error *err);
/* Fails only if nothing was timed; a case that fails says so in the result, whose "command" is the
 * spec's saved form. Free the result either way. */
bool im_run(const im_workload *workload, const im_spec *spec, im_run_hooks hooks, im_result *result,
            im_gate_outcome *outcome, im_error *err);
