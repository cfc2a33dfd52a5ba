#include "workload/model/model.h"

#include "base/file.h"
#include "base/sha256.h"
#include "base/str.h"
#include "format/hub/gather.h"
#include "format/hub/hub.h"
#include "format/registry.h"
#include "runtime/choice.h"

bool im_model_open(const char *typed, im_model *model, im_error *err)
{
    const im_format *format = NULL;
    *model = (im_model){.typed = im_str_copy(typed), .address = im_str_copy(typed)};
    bool ok = im_hub_locate_model(typed, &model->target, err)
           && im_format_find(model->target, &format, err)
           && im_model_file_open(format, model->target, &model->file, err)
           && im_hub_gather(&model->file, &model->target, err);
    model->runtime = im_runtime_for(format);
    model->signature = model->file.declares ? &model->file.signature : NULL;
    return ok;
}

bool im_model_assign(im_model *model, const char *runtime, im_error *err)
{
    const im_runtime *chosen = im_runtime_chosen(runtime, err);
    if (!chosen || !im_runtime_check_runs(chosen, model->file.format, err)) {
        return false;
    }
    model->runtime = chosen;
    return true;
}

const im_runtime *im_model_runtime(const im_model *model, const json_t *params)
{
    const char *name = im_json_text(params, "runtime", NULL);
    return name ? im_runtime_chosen(name, &(im_error){0}) : model->runtime;
}

bool im_model_ask(im_model *model, const json_t *params, const im_limits *limits, im_error *err)
{
    if (!model->runtime->knows_inputs || !model->runtime->knows_inputs(model->target, params)) {
        return true;
    }
    im_job job = {0};
    im_error failure = {0};
    bool ok = im_model_add_stage(model, "model", params, NULL, &job, err)
           && (im_ask(&job, 0, IM_ASK_FACTS, limits, &model->answer, &failure)
               || (!model->answer.facts && !model->file.format->pick)
               || im_fail(err, "%s", failure.message));
    const json_t *signature = json_object_get(model->answer.facts, "signature");
    model->signature = signature ? &model->file.signature : NULL;
    im_job_free(&job);
    return ok && im_signature_from_json(signature, &model->file.signature, err);
}

bool im_model_hash(im_model *model, im_error *err)
{
    im_sha256 hash = {0};
    uint64_t bytes = 0;
    if (!im_file_exists(model->target)) {
        return true;
    }
    if (!im_sha256_files((const char *const *)model->file.paths, model->file.path_count, &hash,
                         &bytes, err)) {
        return false;
    }
    model->artifact = json_pack("{so sI ss}", "path", im_json_from_text(model->target), "bytes",
                                (json_int_t)bytes, "sha256", hash.hex);
    return true;
}

bool im_model_has_graph(const im_model *model)
{
    return model->file.format && model->file.format->has_graph;
}

bool im_model_add_stage(const im_model *model, const char *name, const json_t *params,
                        const json_t *extra, im_job *job, im_error *err)
{
    const im_runtime *runtime = im_model_runtime(model, params);
    const im_signature *declared = &model->file.signature;
    bool ok = im_job_add_stage(job, runtime, name, model->target, params, extra, err);
    im_job_stage *stage = &job->stages[job->stage_count - 1];
    bool unnamed = runtime->renames_outputs && !json_object_get(stage->spec, "outputs");
    for (size_t i = 0; unnamed && i < declared->output_count; i++) {
        json_array_append_new(im_json_child_array(stage->spec, "outputs"),
                              im_json_from_text(declared->outputs[i].name));
    }
    stage->file = &model->file;
    return ok;
}

void im_model_close(im_model *model)
{
    free(model->name);
    free(model->typed);
    free(model->address);
    free(model->target);
    im_model_file_close(&model->file);
    im_answer_free(&model->answer);
    json_decref(model->artifact);
    json_decref(model->warnings);
    *model = (im_model){0};
}
