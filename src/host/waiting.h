/* How long this process's threads have been ready to run with no core to run on, whether other
 * threads had the cores or a CPU quota was spent. Both return false where the system does not say.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Running totals. A wait is counted once it is over. */
typedef struct {
    int64_t queued_ns;
    int64_t sleeps; /* changes whenever the thread may have given up its core of its own accord */
} im_waiting;

/* Of the calling thread. It allocates nothing. */
bool im_waiting_of_thread(im_waiting *waiting);

/* The sum over the threads that are alive. */
bool im_waiting_of_process(int64_t *queued_ns);
