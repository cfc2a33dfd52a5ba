#include "workload/tokenizer/environment.h"

#include "measure/supervisor/worker.h"
#include "runtime/tokenizer/tokenizer.h"

json_t *im_python_environment(const json_t *params, const im_limits *limits, bool devices,
                              im_status *status, im_error *err)
{
    im_job job = {0};
    im_worker *worker = NULL;
    json_t *keys = json_pack("{sb}", "devices", devices);
    json_t *facts = NULL;
    if (im_job_add_stage(&job, &im_python_packages, "packages", "", params, keys, err)
        && im_worker_open(&job, limits, &worker, err)) {
        const json_t *stages = json_object_get(im_worker_loaded(worker), "stages");
        facts = json_incref(json_object_get(json_array_get(stages, 0), "facts"));
        json_object_del(facts, "runtime");
    }
    *status = worker && im_worker_status(worker) != IM_STATUS_FAILED ? im_worker_status(worker)
                                                                     : IM_STATUS_SKIPPED;
    im_worker_close(worker);
    im_job_free(&job);
    json_decref(keys);
    return facts;
}
