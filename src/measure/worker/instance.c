#include "measure/worker/instance.h"

#include "host/clock.h"
#include "host/parallel.h"

enum {
    /* A sleep ends up to about this late, so the last of a wait is spent reading the clock. */
    SPIN_NS = 250000,
    NAP_NS = 500000,
    /* Between the last instance's arrival and the start, for the others to wake in. */
    LEAD_NS = 2000000,
};

typedef struct {
    im_chain *chain;
    im_queue *queue;
    bool shared;
    atomic_bool failed;
    im_error *err; /* the first to fail writes it */
} service;

static int64_t meet(im_queue *queue)
{
    if (++queue->arrived == queue->instances) {
        queue->origin_ns = im_clock_ns() + LEAD_NS;
    }
    while (!queue->origin_ns) {
        im_clock_sleep_until(im_clock_ns() + NAP_NS);
    }
    return queue->origin_ns;
}

static int64_t wait_until(int64_t deadline_ns)
{
    im_clock_sleep_until(deadline_ns - SPIN_NS);
    int64_t now_ns = im_clock_ns();
    while (now_ns < deadline_ns) {
        now_ns = im_clock_ns();
    }
    return now_ns;
}

static bool call(const service *s, size_t set, im_error *err)
{
    const im_chain_stage *last = &s->chain->stages[s->chain->stage_count - 1];
    if (s->shared) {
        return last->runtime->run_shared(last->session, set, err);
    }
    bool ok = im_chain_ready(s->chain, set, err);
    for (size_t stage = 0; ok && stage < s->chain->stage_count; stage++) {
        ok = im_chain_run(s->chain, stage, set, err);
    }
    if (ok && last->runtime->returned) {
        last->runtime->returned(last->session);
    }
    return ok;
}

/* A late start delays every call after it until the instance is next idle, so it is carried on. */
static bool serve(const service *s, im_error *err)
{
    int64_t origin_ns = meet(s->queue);
    int64_t now_ns = wait_until(origin_ns) - origin_ns;
    int64_t late_ns = now_ns;
    for (im_batch batch; im_queue_take(s->queue, now_ns, &batch);) {
        size_t set = im_queue_set(s->queue, &batch);
        int64_t start_ns =
            batch.ready_ns > now_ns ? wait_until(origin_ns + batch.ready_ns) - origin_ns : now_ns;
        late_ns = start_ns - IM_MAX(batch.ready_ns, now_ns - late_ns);
        if (!call(s, set, err)) {
            return false;
        }
        now_ns = im_clock_ns() - origin_ns;
        im_queue_served(s->queue, &batch, start_ns, now_ns, late_ns);
    }
    return true;
}

static void serve_in_thread(void *context, size_t first, size_t count)
{
    (void)first, (void)count;
    service *s = context;
    im_error err = {0};
    if (!serve(s, &err)) {
        s->queue->next = s->queue->count;
        if (!atomic_exchange(&s->failed, true)) {
            *s->err = err;
        }
    }
}

bool im_instances_serve(im_chain *chain, im_queue *queue, size_t threads, im_error *err)
{
    service s = {chain, queue, threads > 1, false, err};
    im_parallel(threads, threads, 1, serve_in_thread, &s);
    return !s.failed;
}
