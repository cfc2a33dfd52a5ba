#include "workload/model/search.h"

#include "supervisor/worker.h"
#include "workload/model/feeding.h"

typedef struct {
    im_job job;
    const im_limits *limits;
    im_worker *worker;
} prober;

static bool try_inputs(void *context, const im_tensors *tensors, im_error *err)
{
    prober *p = context;
    if (im_limits_interrupted(p->limits)) {
        return im_fail(err, "the run was interrupted");
    }
    if (!p->worker || !im_worker_alive(p->worker)) {
        im_worker_close(p->worker);
        if (!im_worker_open(&p->job, p->limits, &p->worker, err)) {
            im_worker_close(p->worker);
            p->worker = NULL;
            return false;
        }
    }
    const im_input_sets one = {(im_tensors *)tensors, 1};
    p->job.stages[p->job.main_stage].inputs = &one;
    bool ok = im_worker_bind(p->worker, &p->job, err)
           && im_worker_call(p->worker, &(im_calls){.samples = 1, .calls_per_sample = 1}, 0,
                             &(im_timings){0}, err);
    p->job.stages[p->job.main_stage].inputs = NULL;
    return ok;
}

bool im_feeding_search(im_feeding *feeding, const im_job *job, const im_limits *limits,
                       im_error *err)
{
    prober p = {im_job_vary(job, NULL), limits, NULL};
    bool ok =
        im_inputs_search(feeding->choice, try_inputs, &p, err) && im_feeding_make(feeding, err);
    im_worker_close(p.worker);
    im_job_free(&p.job);
    return ok;
}
