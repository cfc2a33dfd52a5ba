/* The supervisor's side of one worker. Tests of the scheduler link their own in its place. */
#pragma once

#include "measure/plan/plan.h"
#include "measure/worker/channel.h"

#include <sys/types.h>

/* What a request for calls gave. The samples belong to the worker until its next request. */
struct im_timings {
    const int64_t *elapsed_ns; /* for each sample, the time of each stage */
    double cpu_ns;
    double outside_ns; /* from request to reply, by the supervisor's clock */
    bool denormals;
    double yardstick_ns;   /* 0 unless it was asked for */
    int64_t clock_ns;      /* what the worker's clock read as it replied */
    const im_waits *waits; /* NULL unless they were asked for */
    int core;              /* on which it ended, or -1 */
    const json_t *late_ns; /* with a pace, from each sample's due time to its start; else NULL */
};

/* Starts a worker and loads the job. Even on failure there is a worker to close. */
bool im_worker_open(const im_job *job, const im_limits *limits, im_worker **worker, im_error *err);
/* The reply to "load"; see measure/worker/channel.h. */
const json_t *im_worker_loaded(const im_worker *worker);

/* Sends the job's inputs as they are now, in place of any sent before. */
bool im_worker_bind(im_worker *worker, const im_job *job, im_error *err);
/* `expected_ns` is how long it all should take; the timeout comes on top. */
bool im_worker_call(im_worker *worker, const im_calls *calls, double expected_ns,
                    im_timings *timings, im_error *err);
/* Of the last call. The caller frees them. */
bool im_worker_outputs(im_worker *worker, size_t stage, im_tensors *outputs, im_error *err);
/* The same for the inputs of a stage that has wires. */
bool im_worker_fed(im_worker *worker, size_t stage, im_tensors *inputs, im_error *err);
/* Asks the stage's runtime. The caller frees the reply. */
bool im_worker_control(im_worker *worker, size_t stage, const json_t *request, json_t **reply,
                       im_error *err);

/* For several workers at once. The first two return without the reply: that to "load", as in
 * im_worker_open, or that to "serve". The third does not wait either, and takes it if it is there.
 */
bool im_worker_begin(const im_job *job, const im_limits *limits, im_worker **worker, im_error *err);
bool im_worker_serve_queue(im_worker *worker, int descriptor, size_t threads, double expected_ns,
                           im_error *err);
bool im_worker_look(im_worker *worker, bool *replied, im_error *err);

/* Stops its threads, spinning ones included, until the next request. */
void im_worker_pause(im_worker *worker);
/* A request may fail and leave it alive. */
bool im_worker_alive(const im_worker *worker);
/* 0 once it has ended. */
pid_t im_worker_pid(const im_worker *worker);
/* What to call the last failure; IM_STATUS_SKIPPED if the run was interrupted. */
im_status im_worker_status(const im_worker *worker);
/* Ends it, and returns its peak memory in bytes. Takes NULL. */
uint64_t im_worker_close(im_worker *worker);
