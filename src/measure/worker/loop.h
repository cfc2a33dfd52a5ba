/* The timed loop. Every figure of one caller comes from here; instance.h has that under load. */
#pragma once

#include "measure/worker/chain.h"
#include "measure/worker/channel.h"

typedef struct {
    int64_t *elapsed_ns; /* the caller's: for each sample, the time of each stage */
    int64_t cpu_ns;
    bool denormals;
    int64_t
        late_ns[IM_MAX_SLICE_SAMPLES]; /* with a pace, from each sample's due time to its start */
    /* How long the next sample had been due when the last slice ended. It carries over, so that a
     * backlog grows as in an unbroken stream. */
    int64_t overdue_ns;
    im_waits waits;
} im_loop_timings;

/* Allocates nothing between calls, and prints nothing. Only a lone stage may have several calls to
 * a sample. */
bool im_loop_run(im_chain *chain, const im_calls *calls, im_loop_timings *timings, im_error *err);
