#include "workload/pipeline/trace.h"

#include "workload/model/feeding.h"
#include "workload/model/search.h"
#include "workload/pipeline/stage.h"

/* Inputs that fail are searched for others, as in `run`, and tried in a fresh worker. */
static im_status try_job(im_pipeline_stage *stage, const im_job *job, const im_limits *limits,
                         bool may_search, im_error *err)
{
    im_throwaway t = {job, .limits = limits};
    bool called = im_throwaway_call(&t, NULL, NULL, err);
    bool ok = called && im_worker_outputs(t.worker, 0, &stage->outputs, err);
    may_search = may_search && t.worker && !called && t.status != IM_STATUS_TIMEOUT;
    im_throwaway_end(&t);
    if (may_search && im_feeding_search(&stage->feeding, job, limits, true, err)) {
        return try_job(stage, job, limits, false, err);
    }
    return ok ? IM_STATUS_OK : t.status;
}

static im_status try_placement(im_pipeline_stage *stage, const im_limits *limits, im_error *err)
{
    im_job job = {0};
    im_tensors_free(&stage->outputs);
    im_status status = im_pipeline_add_stage(stage, stage->first, true, &job, err)
                         ? try_job(stage, &job, limits, stage->plan->kind == IM_STAGE_MODEL, err)
                         : IM_STATUS_FAILED;
    im_job_free(&job);
    return status;
}

static const im_manifest_wire *wire_into(const im_pipeline_stage *stage, const char *input)
{
    for (size_t i = 0; i < stage->plan->wire_count; i++) {
        if (im_str_equal(stage->plan->wires[i].input, input)) {
            return &stage->plan->wires[i];
        }
    }
    return NULL;
}

static void credit_wires(const im_pipeline *pipeline, const im_pipeline_stage *stage)
{
    for (size_t i = 0; i < json_array_size(stage->feeding.description); i++) {
        json_t *input = json_array_get(stage->feeding.description, i);
        const im_manifest_wire *wire = wire_into(stage, im_json_text(input, "name", ""));
        const im_pipeline_stage *source = wire ? &pipeline->stages[wire->from] : NULL;
        if (source && source->status == IM_STATUS_OK) {
            json_object_set_new(
                input, "source",
                json_sprintf("%s.%s", source->plan->name,
                             wire->output ? wire->output : source->outputs.items->name));
        }
    }
}

void im_pipeline_trace(const im_pipeline *pipeline, im_pipeline_stage *stage)
{
    im_error err = {0};
    im_status status = IM_STATUS_FAILED;
    if (im_feeding_make(&stage->feeding, &err)) {
        status = try_placement(stage, pipeline->limits, &err);
        while (status != IM_STATUS_OK && stage->first + 1 < json_array_size(stage->placements)) {
            stage->first++;
            status = try_placement(stage, pipeline->limits, &err);
        }
    }
    stage->chosen = stage->first;
    if (status != IM_STATUS_OK) {
        im_pipeline_fail_stage(stage, status, &err);
        return;
    }
    credit_wires(pipeline, stage);
    stage->output_names = json_array();
    for (size_t i = 0; i < stage->outputs.count; i++) {
        json_array_append_new(stage->output_names, im_json_from_text(stage->outputs.items[i].name));
    }
    if (!stage->plan->feeds) {
        im_tensors_free(&stage->outputs);
    }
}
