#include "workload/model/search.h"

#include "host/clock.h"
#include "inputs/search.h"
#include "measure/supervisor/worker.h"
#include "workload/model/feeding.h"

/* Trials are counted, so that a search ends the same way everywhere. The clock ends only one whose
 * trials are too slow to wait for. */
static const int64_t PATIENCE_NS = INT64_C(120000000000);

typedef struct {
    im_job job;
    const im_limits *limits;
    im_worker *worker;
    int64_t deadline_ns;
    bool hopeless; /* a call hung, or the model will not load */
} prober;

static bool try_inputs(void *context, const im_tensors *tensors, im_error *err)
{
    prober *p = context;
    if (p->hopeless || im_limits_interrupted(p->limits) || im_clock_ns() > p->deadline_ns) {
        err->message[0] = '\0';
        return false;
    }
    if (!p->worker || !im_worker_alive(p->worker)) {
        im_worker_close(p->worker);
        if (!im_worker_open(&p->job, p->limits, &p->worker, err)) {
            im_worker_close(p->worker);
            p->worker = NULL;
            p->hopeless = true;
            return false;
        }
    }
    const im_input_sets one = {(im_tensors *)tensors, 1};
    p->job.stages[p->job.main_stage].inputs = &one;
    bool ok = im_worker_bind(p->worker, &p->job, err)
           && im_worker_call(p->worker, &(im_calls){.samples = 1, .calls_per_sample = 1}, 0,
                             &(im_timings){0}, err);
    p->job.stages[p->job.main_stage].inputs = NULL;
    p->hopeless = !ok && im_worker_status(p->worker) == IM_STATUS_TIMEOUT;
    return ok;
}

bool im_feeding_search(im_feeding *feeding, const im_job *job, const im_limits *limits, bool failed,
                       im_error *err)
{
    prober p = {im_job_vary(job, NULL), limits, .deadline_ns = im_clock_ns() + PATIENCE_NS};
    bool ok = (!failed && try_inputs(&p, feeding->sets.sets, err))
           || (im_inputs_search(feeding->choice, try_inputs, &p, err)
               && im_feeding_make(feeding, err));
    im_worker_close(p.worker);
    im_job_free(&p.job);
    return ok;
}
