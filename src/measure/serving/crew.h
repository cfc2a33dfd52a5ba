/* The instances of one job that serve one queue: processes, or threads of one that share its
 * session. Tests of the search link their own in its place. */
#pragma once

#include "host/cores.h"
#include "measure/plan/job.h"
#include "measure/worker/queue.h"
#include "result/result.h"

enum {
    IM_MOST_INSTANCES = 256
};

typedef struct {
    size_t instances;
    size_t threads; /* that one call may use */
    bool shared;    /* the instances are threads of one process */
} im_layout;

/* A job whose input sets are batches of this size. */
typedef struct {
    size_t size;
    const im_job *job;
} im_batch_job;

typedef struct im_crew im_crew;

bool im_crew_can_share(const im_job *job);

/* Each process gets an equal share of the cores, if there are enough for all the threads. Even on
 * failure there is a crew to close. */
bool im_crew_open(const im_job *job, im_layout layout, const im_cores *cores,
                  const im_limits *limits, im_crew **crew, im_error *err);
/* Gives every instance these inputs in place of any before, and the queue their shapes. */
bool im_crew_bind(im_crew *crew, const im_batch_job *batches, size_t count, im_error *err);
/* For the caller to fill and to read. It has room for IM_MOST_QUEUED requests. */
im_queue *im_crew_queue(const im_crew *crew);
/* `expected_ns` is how long it should take; the timeout comes on top. */
bool im_crew_serve(im_crew *crew, double expected_ns, im_error *err);

/* The first process's import and load, which it made alone. */
im_series im_crew_loading(const im_crew *crew);
/* The peaks of all its processes, with the pages that they share counted once. */
uint64_t im_crew_peak_bytes(const im_crew *crew);
/* Ends every process, and says what to call the last failure. */
im_status im_crew_close(im_crew *crew);
