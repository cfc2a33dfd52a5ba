#include "workload/tokenizer/python.h"

#include "supervisor/worker.h"

static bool add_stage(const char *module, const char *target, const json_t *params,
                      const json_t *keys, im_job *job, im_error *err)
{
    const im_runtime *host = im_runtime_named("python");
    json_t *extra = json_deep_copy(keys);
    im_json_set_text(extra, "module", module);
    bool ok = host ? im_job_add_stage(job, host, "tokenizer", target, params, extra, err)
                   : im_fail(err, "this build has no Python host");
    json_decref(extra);
    return ok;
}

bool im_python_tokenizer_add_stage(const char *target, const json_t *params, const json_t *keys,
                                   im_job *job, im_error *err)
{
    return add_stage("tokenizer", target, params, keys, job, err);
}

json_t *im_python_environment(const json_t *params, const im_limits *limits, bool devices,
                              im_error *err)
{
    im_job job = {0};
    im_worker *worker = NULL;
    json_t *keys = json_pack("{sb}", "devices", devices);
    json_t *facts = NULL;
    if (add_stage("environment", "", params, keys, &job, err)
        && im_worker_open(&job, limits, &worker, err)) {
        const json_t *stages = json_object_get(im_worker_loaded(worker), "stages");
        facts = json_incref(json_object_get(json_array_get(stages, 0), "facts"));
    }
    im_worker_close(worker);
    im_job_free(&job);
    json_decref(keys);
    return facts;
}
