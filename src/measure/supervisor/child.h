/* A worker's process, watched while we wait for it: its time, its memory and what it prints. */
#pragma once

#include "measure/plan/job.h"
#include "measure/plan/method.h"
#include "measure/worker/channel.h"
#include "result/result.h"

#include <sys/types.h>

typedef struct {
    pid_t pid; /* 0 once it has ended */
    im_channel channel;
    const im_limits *limits;
    int output;
    im_buffer printed; /* the last of it */
    int64_t deadline_ns;
    int64_t next_look_ns;
    uint64_t peak_bytes;
    bool stopped;
    im_status status; /* of the failure that ended it */
} im_child;

/* The child must stay where it is, and be ended even if this fails. */
bool im_child_start(im_child *child, const im_job *job, const im_limits *limits, im_error *err);

/* Wakes it for a request that should take `expected_ns`; the timeout comes on top. */
void im_child_expect(im_child *child, double expected_ns);

/* Does not wait: takes what it has printed, holds it to its limits, and says whether there is a
 * reply to read. */
bool im_child_look(im_child *child, bool *replied, im_error *err);

/* These end it for breaking a limit. */
bool im_child_check_memory(im_child *child, im_error *err);
bool im_child_time_out(im_child *child, im_error *err);

/* After the channel failed: ends the process and, if it died by itself, says how. Returns false. */
bool im_child_explain(im_child *child, im_error *err);

void im_child_stop(im_child *child);
void im_child_end(im_child *child);
