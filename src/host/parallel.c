#include "host/parallel.h"

#include "base/memory.h"

#include <pthread.h>
#include <stdatomic.h>

enum {
    MOST_THREADS = 256
};

typedef struct {
    im_range_work *work;
    void *context;
    size_t total;
    size_t piece;
    atomic_size_t next;
} queue;

static void *drain(void *shared)
{
    queue *q = shared;
    for (size_t first; (first = atomic_fetch_add(&q->next, q->piece)) < q->total;) {
        q->work(q->context, first, IM_MIN(q->piece, q->total - first));
    }
    return NULL;
}

void im_parallel(size_t threads, size_t total, size_t piece, im_range_work *work, void *context)
{
    queue q = {work, context, total, piece, 0};
    pthread_t helpers[MOST_THREADS];
    size_t wanted = IM_MIN(IM_MIN(threads, MOST_THREADS), total / piece);
    size_t started = 0;
    while (started + 1 < wanted && pthread_create(&helpers[started], NULL, drain, &q) == 0) {
        started++;
    }
    drain(&q);
    while (started) {
        pthread_join(helpers[--started], NULL);
    }
}
