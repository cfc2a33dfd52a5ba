#include "measure/supervisor/rehearsal.h"

#include "base/str.h"
#include "measure/supervisor/worker.h"

static void rehearse_stage(const im_job *job, json_t *spec, const im_limits *limits,
                           im_case *record)
{
    im_job_stage stage = {.spec = json_copy(spec)};
    im_job alone = *job;
    alone.stages = &stage;
    alone.stage_count = 1;
    json_object_set_new(stage.spec, "rehearsal", json_true());
    im_worker *worker = NULL;
    im_error err = {0};
    if (im_worker_open(&alone, limits, &worker, &err)) {
        const json_t *stages = json_object_get(im_worker_loaded(worker), "stages");
        json_object_set(spec, "rehearsed", json_object_get(json_array_get(stages, 0), "facts"));
    } else if (!im_limits_interrupted(limits)) {
        if (job->stage_count > 1) {
            im_error_prefix(&err, "stage %s", im_json_text(spec, "name", "?"));
        }
        im_case_fail(record, im_worker_status(worker), err.message);
    }
    im_worker_close(worker);
    json_decref(stage.spec);
}

void im_rehearse(im_experiment *experiment, const im_limits *limits)
{
    for (size_t i = 0; i < experiment->group->case_count; i++) {
        const im_job *job = &experiment->jobs[i];
        im_case *record = &experiment->group->cases[i];
        for (size_t j = 0; j < job->stage_count && record->status == IM_STATUS_OK; j++) {
            json_t *spec = job->stages[j].spec;
            const im_runtime *runtime = im_runtime_named(im_json_text(spec, "runtime", ""));
            if (runtime && runtime->rehearses && runtime->rehearses(spec)
                && !json_object_get(spec, "rehearsed") && !im_limits_interrupted(limits)) {
                rehearse_stage(job, spec, limits, record);
            }
        }
    }
}
