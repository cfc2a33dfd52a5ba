/* One case while its group is measured: it opens workers, asks them for calls and keeps the record.
 * A step that fails marks the case, closes its worker and returns false. */
#pragma once

#include "measure/supervisor/worker.h"

typedef struct {
    im_experiment *experiment;
    const im_limits *limits;
    size_t index;
    im_case *record;
    im_worker *worker; /* NULL between repeats */
    double call_ns;    /* the latest estimate */
    double grain_ns;
    bool alone; /* one thread did the work of the latest calls */
    int core;   /* on which they ended, or -1 */
    /* A call's time once settled, or 0 until the first process has shown it, and how soon. */
    double settled_ns;
    size_t settling_calls;
    double settling_ns;
    bool recovered;
    bool wants_restart;
} im_runner;

/* Begins a repeat: loads, binds and makes the first call. */
bool im_runner_open(im_runner *runner);

/* Makes calls that are not recorded, and updates the estimate. */
bool im_runner_call(im_runner *runner, const im_calls *calls, im_timings *timings);
bool im_runner_slice(im_runner *runner, const im_calls *calls, size_t round);

bool im_runner_fail(im_runner *runner, const im_error *err);
void im_runner_close(im_runner *runner);

/* The repeat in progress. */
im_repeat *im_runner_repeat(const im_runner *runner);
