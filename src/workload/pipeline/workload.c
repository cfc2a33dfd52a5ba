#include "workload/pipeline/workload.h"

#include "base/file.h"
#include "runtime/choice.h"
#include "spec/sweep.h"
#include "workload/pipeline/ends.h"
#include "workload/pipeline/inputs.h"
#include "workload/pipeline/present.h"
#include "workload/pipeline/search.h"
#include "workload/pipeline/source.h"
#include "workload/pipeline/stage.h"
#include "workload/pipeline/timing.h"
#include "workload/pipeline/trace.h"

static const im_option_set pipeline_options = {
    "Pipeline",
    (const im_option[]){
        {"compiled", "DIR", IM_OPTION_TEXT,
         .help = "the folder that holds the models (default: the manifest's)"},
        {"dim", "NAME=N", IM_OPTION_INTEGER,
         .help = "replace one of the manifest's shared dimensions", .separator = '='},
        {"save-outputs", "DIR", IM_OPTION_TEXT,
         .help = "write what each stage gave, as STAGE/NAME.npy"},
        {0},
    },
};

static void add_options(im_options *options)
{
    im_options_add(options, &pipeline_options);
    im_runtime_add_options(options);
}

static void release(void *context)
{
    im_pipeline *pipeline = context;
    for (size_t i = 0; pipeline->stages && i < pipeline->manifest.count; i++) {
        im_pipeline_close_stage(&pipeline->stages[i]);
    }
    im_manifest_free(&pipeline->manifest);
    free(pipeline->stages);
    free(pipeline->path);
    free(pipeline->folder);
    free(pipeline->model_folder);
    free(pipeline);
}

/* A manifest could not say which value won. */
static bool check_no_lists(const im_spec *spec, const im_option_set *set, im_error *err)
{
    bool ok = true;
    for (const im_option *option = set ? set->options : NULL; ok && option && option->name;
         option++) {
        char *key = im_option_key(option);
        ok = !im_option_has(option, IM_OPTION_COMPARES)
          || json_array_size(json_object_get(spec->values, key)) <= 1
          || im_fail(
              err, "a pipeline takes one --%s; compare several on one model, with `infermeter run`",
              option->name);
        free(key);
    }
    return ok;
}

/* A library that is not there is a mistake of the command's, and no failure of a stage. */
static bool check_options(const im_spec *spec, const im_runtime *runtime, im_error *err)
{
    const im_options options = {{runtime->options}, runtime->options != NULL};
    json_t *points = im_sweep_points(&options, spec->values, IM_OPTION_COMPARES, err);
    bool ok =
        points && check_no_lists(spec, runtime->options, err)
        && (!runtime->check_options
            || runtime->check_options(json_object_get(json_array_get(points, 0), "params"), err));
    json_decref(points);
    return ok;
}

static bool check_flags(const im_spec *spec, im_error *err)
{
    const char *folder = im_json_text(spec->values, "save_outputs", NULL);
    bool ok = im_runtime_check_list(json_object_get(spec->values, "runtime"), err);
    for (size_t i = 0; ok && im_runtime_at(i); i++) {
        ok = check_options(spec, im_runtime_at(i), err);
    }
    return ok && (!folder || im_file_make_folders(folder, err));
}

static bool open_stages(im_pipeline *pipeline, im_error *err)
{
    const im_manifest *manifest = &pipeline->manifest;
    bool ok = true;
    pipeline->stages = im_alloc(manifest->count, sizeof *pipeline->stages);
    for (size_t i = 0; ok && i < manifest->count; i++) {
        pipeline->stages[i].plan = &manifest->stages[i];
        ok = manifest->stages[i].kind != IM_STAGE_MODEL
          || im_pipeline_open_stage(pipeline, &pipeline->stages[i], err);
    }
    for (size_t i = 0; ok && i < manifest->count; i++) {
        im_pipeline_stage *stage = &pipeline->stages[manifest->order[i]];
        if (stage->plan->kind != IM_STAGE_MODEL) {
            im_pipeline_open_end(pipeline, stage);
        }
        ok = stage->status != IM_STATUS_OK || im_pipeline_choose_inputs(pipeline, stage, err);
        if (ok && stage->status == IM_STATUS_OK) {
            im_pipeline_trace(pipeline, stage);
        }
    }
    return ok || (pipeline->path && im_error_context(err, "%s", pipeline->path));
}

static bool make_plan(const im_spec *spec, im_plan *plan, im_error *err)
{
    im_pipeline *pipeline = im_alloc(1, sizeof *pipeline);
    *pipeline = (im_pipeline){spec, &plan->limits, .spins = true,
                              .summary = im_json_child_object(plan->result->details, "pipeline")};
    plan->context = pipeline;
    plan->release = release;
    if (!im_pipeline_read(pipeline, err) || !check_flags(spec, err)
        || !open_stages(pipeline, err)) {
        return false;
    }
    im_json_set_text(pipeline->summary, "path", pipeline->path);
    im_json_set_text(pipeline->summary, "folder", pipeline->model_folder);
    json_object_set_new(pipeline->summary, "manifest", im_pipeline_settled_manifest(pipeline));
    im_pipeline_add_search(pipeline, plan);
    im_pipeline_add_timing(pipeline, plan);
    return true;
}

const im_workload im_pipeline_workload = {
    .command = {"pipeline", "[MANIFEST]",
                "time a chain of models: every stage alone, and all in sequence",
                (const im_example[]){
                    {"pipeline pipeline.json", "each stage's share, and the time from end to end"},
                    {"pipeline --compiled models", "its pipeline.json, or else every model in it"},
                    {"pipeline p.json --threads 1,2,4 --export-manifest best.json",
                     "search for placements"},
                    {0},
                },
                add_options},
    .kinds = (const char *const[]){"stage", "sequence", "placement", NULL},
    .metrics = (const im_metric *const[]){&im_stage_share, NULL},
    .plan = make_plan,
    .complete = im_pipeline_find_manifest,
    .present = im_pipeline_present,
};
