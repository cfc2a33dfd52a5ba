#include "workload/pipeline/stage.h"

#include "runtime/choice.h"
#include "spec/sweep.h"
#include "workload/model/export.h"
#include "workload/model/feeding.h"
#include "workload/pipeline/paths.h"

static json_t *as_list(const json_t *value)
{
    return json_is_array(value) ? json_deep_copy(value) : json_pack("[o]", json_deep_copy(value));
}

static json_t *setting_text(const json_t *value)
{
    return json_is_string(value) ? json_deep_copy(value)
         : json_is_number(value) ? json_sprintf("%.16g", json_number_value(value))
                                 : json_string(json_is_true(value) ? "1" : "0");
}

/* The command line's values, with the stage's own in place of those that were not given. */
static json_t *values_for(const im_spec *spec, const json_t *own, const im_runtime *runtime)
{
    json_t *values = json_deep_copy(spec->values);
    const json_t *device = json_object_get(own, "device");
    const json_t *threads = json_object_get(own, "threads");
    if (!im_spec_given(spec, "device") && (device || runtime->usual_device)) {
        json_object_set_new(values, "device",
                            device ? as_list(device) : json_pack("[s]", runtime->usual_device));
    }
    if (!im_spec_given(spec, "threads") && threads) {
        json_t *counts = as_list(threads);
        for (size_t i = 0; i < json_array_size(counts); i++) {
            double count = json_number_value(json_array_get(counts, i));
            json_array_set_new(counts, i, json_integer((json_int_t)count));
        }
        json_object_set_new(values, "threads", counts);
    }
    if (runtime->sets_own_threads) {
        json_object_del(values, "threads");
    }
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (json_object_get(spec->values, "set"), key, value) {
        if (im_runtime_disowns(runtime, key)) {
            json_object_del(json_object_get(values, "set"), key);
        }
    }
    json_object_foreach (json_object_get(own, "set"), key, value) {
        json_object_update_missing_new(im_json_child_object(values, "set"),
                                       json_pack("{s[o]}", key, setting_text(value)));
    }
    return values;
}

/* Of the runtimes that the command line lists, or else the stage, those that run its model. The
 * first of them becomes the model's own. A model that none of them runs is refused. */
static bool choose_runtimes(const im_pipeline *pipeline, im_pipeline_stage *stage, json_t *able,
                            im_error *err)
{
    const json_t *values = pipeline->spec->values;
    const json_t *given = json_object_get(values, "runtime");
    const json_t *wanted = given ? given : json_object_get(stage->plan->json, "runtime");
    json_t *names = wanted ? as_list(wanted) : NULL;
    const im_format *own = stage->model.file.format;
    for (size_t i = 0; i < json_array_size(names); i++) {
        const char *name = json_string_value(json_array_get(names, i));
        if (json_array_size(able)
                ? im_runtime_runs(im_runtime_chosen(name, err), stage->model.file.format)
                : im_model_export(&stage->model, name, values, pipeline->limits, err)
                      && im_model_assign(&stage->model, name, err)) {
            json_array_append(able, json_array_get(names, i));
        } else if (json_array_size(able) && own->exported_as
                   && (im_runtime_runs(im_runtime_chosen(name, err), own)
                       || im_runtime_runs(im_runtime_chosen(name, err), own->exported_as))) {
            im_error_write(err, "a stage cannot search both a model and its export; run %s apart",
                           name);
            json_array_clear(able);
            break;
        }
    }
    json_decref(names);
    return !wanted || json_array_size(able);
}

/* `name` is one of `names`, or NULL if no runtime was chosen. */
static bool add_placements(const im_spec *spec, im_pipeline_stage *stage, json_t *names,
                           const char *name, const im_runtime *runtime, im_error *err)
{
    json_t *values = values_for(spec, stage->plan->json, runtime);
    json_object_set(values, "runtime", names);
    json_t *points = im_runtime_points(runtime, name, NULL, values, err);
    bool ok = json_array_extend(stage->placements, points) == 0;
    json_decref(points);
    json_decref(values);
    return ok;
}

static bool list_placements(const im_spec *spec, im_pipeline_stage *stage, json_t *names,
                            const im_runtime *usual, im_error *err)
{
    stage->placements = json_array();
    bool ok = json_array_size(names) || add_placements(spec, stage, names, NULL, usual, err);
    for (size_t i = 0; ok && i < json_array_size(names); i++) {
        const char *name = json_string_value(json_array_get(names, i));
        ok = add_placements(spec, stage, names, name, im_runtime_chosen(name, err), err);
    }
    return ok;
}

static bool check_runtimes(const im_manifest_stage *plan, im_error *err)
{
    json_t *names = json_object_get(plan->json, "runtime");
    names = names ? as_list(names) : NULL;
    bool ok = im_runtime_check_list(names, err)
           || im_error_context(err, "stages[%zu].runtime", plan->position);
    json_decref(names);
    return ok;
}

static bool check_devices(const im_manifest_stage *plan, const im_runtime *runtime, im_error *err)
{
    json_t *devices = json_object_get(plan->json, "device");
    devices = devices ? as_list(devices) : NULL;
    bool ok = true;
    for (size_t i = 0; ok && runtime->check_device && i < json_array_size(devices); i++) {
        ok = runtime->check_device(json_string_value(json_array_get(devices, i)), err)
          || im_error_context(err, "stages[%zu].device", plan->position);
    }
    json_decref(devices);
    return ok;
}

static const json_t *placement_of(const im_pipeline_stage *stage, size_t placement)
{
    return json_object_get(json_array_get(stage->placements, placement), "params");
}

void im_pipeline_fail_stage(im_pipeline_stage *stage, im_status status, const im_error *err)
{
    if (stage->status == IM_STATUS_OK) {
        stage->status = status == IM_STATUS_OK ? IM_STATUS_FAILED : status;
        stage->error = im_str_copy(err->message);
    }
}

bool im_pipeline_open_stage(im_pipeline *pipeline, im_pipeline_stage *stage, im_error *err)
{
    static const im_runtime unknown = {0};
    const char *typed = im_json_text(stage->plan->json, "model", "");
    if (!check_runtimes(stage->plan, err)) {
        return false;
    }
    char *target = im_pipeline_locate(pipeline->model_folder, typed, false);
    json_t *names = json_array();
    im_error failure = {0};
    bool opened = im_model_open(target, &stage->model, &failure)
               && choose_runtimes(pipeline, stage, names, &failure);
    const im_runtime *runtime = stage->model.runtime ? stage->model.runtime : &unknown;
    bool ok = check_devices(stage->plan, runtime, err)
           && list_placements(pipeline->spec, stage, names, runtime, err);
    if (ok
        && !(opened
             && im_model_ask(&stage->model, placement_of(stage, 0), pipeline->limits, &failure)
             && im_model_hash(&stage->model, &failure))) {
        im_pipeline_fail_stage(stage, IM_STATUS_FAILED, &failure);
    }
    json_decref(names);
    free(target);
    return ok;
}

bool im_pipeline_is_wired(const im_pipeline_stage *stage)
{
    return stage->plan->wire_count || stage->plan->feeds;
}

const im_pipeline_stage *im_pipeline_broken_link(const im_pipeline *pipeline)
{
    for (size_t i = 0; i < pipeline->manifest.count; i++) {
        const im_pipeline_stage *stage = &pipeline->stages[pipeline->manifest.order[i]];
        if (im_pipeline_is_wired(stage) && stage->status != IM_STATUS_OK) {
            return stage;
        }
    }
    return NULL;
}

const im_pipeline_stage *im_pipeline_failed_source(const im_pipeline *pipeline,
                                                   const im_pipeline_stage *stage)
{
    for (size_t i = 0; i < stage->plan->wire_count; i++) {
        const im_pipeline_stage *source = &pipeline->stages[stage->plan->wires[i].from];
        if (source->status != IM_STATUS_OK) {
            return source;
        }
    }
    return NULL;
}

/* NULL if there is none to change. A stage whose user has set it, either way, is left alone. */
static const char *spin_setting(const im_pipeline_stage *stage, const json_t *params)
{
    const im_runtime *runtime = im_model_runtime(&stage->model, params);
    const char *key = runtime ? runtime->spin_setting : NULL;
    bool spins = key && im_pipeline_is_wired(stage) && im_json_int(params, "threads", 1) > 1
              && !json_object_get(json_object_get(params, "set"), key);
    return spins ? key : NULL;
}

const char *im_pipeline_may_spin(const im_pipeline *pipeline)
{
    const char *key = NULL;
    for (size_t i = 0; !key && pipeline->spins && i < pipeline->manifest.count; i++) {
        const im_pipeline_stage *stage = &pipeline->stages[i];
        key = spin_setting(stage, placement_of(stage, stage->chosen));
    }
    return key;
}

json_t *im_pipeline_params(const im_pipeline_stage *stage, size_t placement, bool spins)
{
    json_t *params = json_deep_copy(placement_of(stage, placement));
    if (!spins && spin_setting(stage, params)) {
        im_json_set_text(im_json_child_object(params, "set"), spin_setting(stage, params), "0");
    }
    return params ? params : json_object();
}

bool im_pipeline_add_stage(const im_pipeline_stage *stage, size_t placement, bool spins,
                           im_job *job, im_error *err)
{
    json_t *params = im_pipeline_params(stage, placement, spins);
    bool ok = stage->plan->kind == IM_STAGE_TOKENIZER
                ? im_implementation_add_stage(&stage->tokenizer, params, stage->keys, job, err)
                : im_model_add_stage(&stage->model, "", params, stage->keys, job, err);
    if (ok) {
        im_job_stage *added = &job->stages[job->stage_count - 1];
        im_json_set_text(added->spec, "name", stage->plan->name);
        added->inputs = &stage->feeding.sets;
    }
    json_decref(params);
    return ok;
}

bool im_pipeline_add_sequence(const im_pipeline *pipeline, im_placing placing, im_job *job,
                              im_error *err)
{
    size_t places[IM_MAX_STAGES];
    for (size_t i = 0; i < pipeline->manifest.count; i++) {
        const im_pipeline_stage *stage = &pipeline->stages[pipeline->manifest.order[i]];
        if (!im_pipeline_is_wired(stage)) {
            continue;
        }
        places[stage->plan->position] = job->stage_count;
        if (!im_pipeline_add_stage(stage, placing.first ? stage->first : stage->chosen,
                                   placing.spins, job, err)) {
            return false;
        }
        for (size_t j = 0; j < stage->plan->wire_count; j++) {
            const im_manifest_wire *wire = &stage->plan->wires[j];
            im_job_wire(job, wire->input, places[wire->from], wire->output);
        }
    }
    /* No one stage speaks for the whole. */
    job->main_stage = SIZE_MAX;
    return true;
}

void im_pipeline_close_stage(im_pipeline_stage *stage)
{
    im_feeding_free(&stage->feeding);
    im_tensors_free(&stage->supplied);
    im_tensors_free(&stage->outputs);
    im_signature_free(&stage->signature);
    im_implementation_free(&stage->tokenizer);
    im_model_close(&stage->model);
    json_decref(stage->keys);
    json_decref(stage->placements);
    json_decref(stage->output_names);
    free(stage->source);
    free(stage->error);
}
