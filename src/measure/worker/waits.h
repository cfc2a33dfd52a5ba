/* Finds out, between samples and off the clock, how much of each was spent waiting for a core. */
#pragma once

#include "host/waiting.h"
#include "measure/worker/channel.h"

/* Where the calling thread's accounts stood at some moment. */
typedef struct {
    int64_t at_ns, cpu_ns;
    im_waiting waiting;
} im_waits_mark;

typedef struct {
    im_waits *found;
    bool known; /* the system keeps the accounts */
    im_waits_mark start, last;
    int64_t process_cpu_ns, process_queued_ns; /* at the start */
    /* The samples since the last mark. */
    int64_t timed_ns, longest_ns;
    size_t longest;
} im_waits_watch;

/* Begins a slice. With `found` NULL, this and the others do nothing. */
im_waits_watch im_waits_begin(im_waits *found);
/* What has happened since the last sample belongs to no sample. */
void im_waits_skip(im_waits_watch *watch);
void im_waits_after_sample(im_waits_watch *watch, size_t sample, int64_t elapsed_ns);
void im_waits_end(im_waits_watch *watch);
