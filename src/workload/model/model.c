#include "workload/model/model.h"

#include "base/file.h"
#include "base/sha256.h"
#include "base/str.h"
#include "format/coreml/description.h"
#include "format/hub/hub.h"
#include "measure/supervisor/worker.h"
#include "runtime/coreml/coreml.h"
#include "runtime/onnxruntime/onnxruntime.h"

static bool read_answer(im_model *model, im_worker *worker, im_error *err)
{
    const json_t *stages = json_object_get(im_worker_loaded(worker), "stages");
    model->facts = json_incref(json_object_get(json_array_get(stages, 0), "facts"));
    const json_t *signature = json_object_get(model->facts, "signature");
    model->signature = signature ? &model->described : NULL;
    return im_signature_from_json(signature, &model->described, err)
        && (!im_json_flag(signature, "examples")
            || im_worker_outputs(worker, 0, &model->examples, err));
}

/* A model that will not load is not refused here: its cases will fail with the same message, and
 * the others go on. */
static bool ask_worker(im_model *model, const json_t *params, const im_limits *limits,
                       im_error *err)
{
    im_job job = {0};
    im_worker *worker = NULL;
    const im_runtime *runtime = model->runtime;
    json_t *extra = json_pack("{sb}", "probe", true);
    bool ok = im_job_add_stage(&job, runtime, "model", model->target, params, extra, err);
    if (ok && (!runtime->worth_probing || runtime->worth_probing(job.stages[0].spec))
        && im_worker_open(&job, limits, &worker, &(im_error){0})) {
        ok = read_answer(model, worker, err);
    }
    json_decref(extra);
    im_worker_close(worker);
    im_job_free(&job);
    return ok;
}

bool im_model_open(const char *typed, const json_t *params, const im_limits *limits,
                   im_model *model, im_error *err)
{
    *model = (im_model){.runtime = im_runtime_for(typed)};
    if (!im_hub_is_url(typed)) {
        model->target = im_str_copy(typed);
    } else if (!im_hub_fetch(typed, &model->target, err)) {
        return false;
    }
    if (model->runtime == &im_coreml) {
        bool ok = im_coreml_describe(model->target, &model->coreml, err)
               && im_coreml_signature(model->coreml, &model->described, err);
        model->signature = model->described.output_count ? &model->described : NULL;
        return ok;
    }
    if (model->runtime != &im_onnxruntime) {
        return ask_worker(model, params, limits, err);
    }
    if (!im_onnx_open(model->target, &model->graph, err)) {
        return false;
    }
    model->signature = im_onnx_signature(model->graph);
    return true;
}

bool im_model_hash(im_model *model, im_error *err)
{
    size_t count = 1;
    const char *const *files =
        model->graph ? im_onnx_files(model->graph, &count) : (const char *const *)&model->target;
    im_sha256 hash = {0};
    uint64_t bytes = 0;
    if (!im_file_exists(model->target) || im_file_is_folder(model->target)) {
        return true;
    }
    if (!im_sha256_files(files, count, &hash, &bytes, err)) {
        return false;
    }
    model->artifact = json_pack("{so sI ss}", "path", im_json_from_text(model->target), "bytes",
                                (json_int_t)bytes, "sha256", hash.hex);
    return true;
}

void im_model_close(im_model *model)
{
    free(model->name);
    free(model->target);
    if (model->graph) {
        im_onnx_close(model->graph);
    }
    im_signature_free(&model->described);
    im_tensors_free(&model->examples);
    json_decref(model->coreml);
    json_decref(model->facts);
    json_decref(model->artifact);
    *model = (im_model){0};
}
