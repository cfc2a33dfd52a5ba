/* One queue of requests, in memory that all the instances which serve it share.
 *
 * Every due time is written before serving starts, so nothing has to run in order to offer the
 * load. An instance that is free takes the next requests, and waits if they are not due yet. They
 * are thus served in order by whichever instance is free first, as from a real queue. Times count
 * from the start of serving. The same functions run a queue in a simulation. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    IM_MOST_QUEUED = 1 << 18,
    IM_MOST_BATCH_SHAPES = 64,
};

typedef struct {
    int64_t due_ns;
    int64_t start_ns, end_ns; /* of the call that served it */
    /* How much sooner that call would have started, had its instance always woken on time. */
    float late_ns;
    uint32_t call_size; /* the requests in that call, for the first of them; else 0 */
} im_queued;

/* The input sets that hold batches of one size. A smaller batch is padded to the next. */
typedef struct {
    size_t size;
    size_t first_set, set_count;
} im_batch_shape;

typedef struct {
    size_t count;
    size_t batch_size;
    int64_t batch_wait_ns; /* the longest that a request waits for its batch to fill */
    int64_t patience_ns;   /* serving ends once a request has waited so long */
    /* If not 0, full batches are always due, for this long and for at least `least` requests. */
    int64_t flat_out_ns;
    size_t least;
    size_t instances;
    size_t first_row;                            /* of the inputs, which requests take in turn */
    im_batch_shape shapes[IM_MOST_BATCH_SHAPES]; /* in rising order, up to the batch size */

    /* The instances write these. */
    atomic_size_t arrived;
    _Atomic int64_t origin_ns; /* the clock at the start */
    atomic_bool overrun;       /* the patience ran out */
    atomic_size_t next;
    im_queued requests[];
} im_queue;

typedef struct {
    size_t first, size;
    int64_t ready_ns; /* when it is full or has waited long enough; this may be in the past */
} im_batch;

/* What an instance that is free at `now_ns` serves next. False when serving is over. */
bool im_queue_take(im_queue *queue, int64_t now_ns, im_batch *batch);
void im_queue_served(im_queue *queue, const im_batch *batch, int64_t start_ns, int64_t end_ns,
                     int64_t late_ns);
/* Which of the shapes a batch of this size takes. */
size_t im_queue_shape(const im_queue *queue, size_t size);
/* The input set that holds the batch. */
size_t im_queue_set(const im_queue *queue, const im_batch *batch);
