#include "workload/model/workload.h"

#include "base/file.h"
#include "base/str.h"
#include "measure/diagnosis/diagnosis.h"
#include "quality/metrics.h"
#include "runtime/registry.h"
#include "spec/sweep.h"
#include "workload/model/feeding.h"
#include "workload/model/group.h"
#include "workload/model/saving.h"
#include "workload/model/speech/speech.h"

static const im_option_set naming_options = {
    "Models",
    (const im_option[]){
        {"name", "NAME", IM_OPTION_TEXT, IM_OPTION_REPEATS, .letter = 'n',
         .help = "what to call a model in the reports; give one for each, in order"},
        {0},
    },
};

static void add_workload_options(im_options *options)
{
    im_options_add(options, &naming_options);
    im_options_add(options, &im_input_options);
    im_options_add(options, &im_saving_options);
    for (size_t i = 0; im_feed_at(i); i++) {
        im_options_add(options, im_feed_at(i)->options);
    }
}

static void add_options(im_options *options)
{
    add_workload_options(options);
    im_runtime_add_options(options);
    im_options_add(options, &im_diagnosis_options);
}

static void release_models(void *context)
{
    im_models *models = context;
    for (size_t i = 0; i < models->count; i++) {
        im_model_close(&models->models[i]);
        json_decref(models->settings[i]);
    }
    free(models->models);
    free(models->settings);
    free(models);
}

/* The file's name, unless that would not tell it from another target. */
static const char *name_for(const im_spec *spec, size_t index)
{
    const char *given =
        json_string_value(json_array_get(json_object_get(spec->values, "name"), index));
    const char *typed = json_string_value(json_array_get(spec->targets, index));
    const char *name = *im_path_name(typed) ? im_path_name(typed) : typed;
    for (size_t i = 0; i < json_array_size(spec->targets); i++) {
        const char *other = json_string_value(json_array_get(spec->targets, i));
        if (!im_str_equal(other, typed) && im_str_equal(im_path_name(other), name)) {
            name = typed;
        }
    }
    return given ? given : name;
}

/* A runtime's own lists multiply only the cases that it runs. */
static bool open_model(const im_spec *spec, const im_limits *limits, im_models *models,
                       size_t index, im_error *err)
{
    im_model *model = &models->models[index];
    if (!im_model_open(json_string_value(json_array_get(spec->targets, index)), model, err)) {
        return false;
    }
    model->name = im_str_copy(name_for(spec, index));
    im_options options = {{&im_runtime_options}, 1};
    im_runtime_add_own_options(&options, model->runtime);
    add_workload_options(&options);
    json_t *settings = im_sweep_points(&options, spec->values, IM_OPTION_COMPARES, err);
    models->settings[index] = settings;
    return settings
        && im_model_ask(model, json_object_get(json_array_get(settings, 0), "params"), limits, err)
        && im_model_hash(model, err);
}

static bool open_models(const im_spec *spec, im_plan *plan, im_error *err)
{
    size_t count = json_array_size(spec->targets);
    if (count == 0) {
        return im_fail(err, "no model was named; try `infermeter MODEL`, or --help");
    }
    if (json_array_size(json_object_get(spec->values, "name")) > count) {
        return im_fail(err, "there are more of --name than models; give one for each");
    }
    if (!im_sweep_check_count(count, err)) {
        return false;
    }
    im_models *models = im_alloc(1, sizeof *models);
    *models =
        (im_models){im_alloc(count, sizeof(im_model)), im_alloc(count, sizeof(json_t *)), count};
    plan->context = models;
    plan->release = release_models;
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++) {
        ok = open_model(spec, &plan->limits, models, i, err);
    }
    return ok;
}

static bool add_groups(const im_spec *spec, im_plan *plan, im_error *err)
{
    const im_models *models = plan->context;
    im_options options = {0};
    add_workload_options(&options);
    json_t *points = im_sweep_points(&options, spec->values, IM_OPTION_SWEEPS, err);
    size_t cases = 0;
    for (size_t i = 0; i < models->count; i++) {
        cases += json_array_size(models->settings[i]) * json_array_size(points);
    }
    bool ok = points && im_sweep_check_count(cases, err);
    for (size_t i = 0; ok && i < json_array_size(points); i++) {
        ok = im_model_add_group(spec, models, json_array_get(points, i), plan, err);
    }
    json_decref(points);
    return ok;
}

static bool complete(im_spec *spec, im_error *err)
{
    bool ok = true;
    for (size_t i = 0; ok && im_feed_at(i); i++) {
        ok = !im_feed_at(i)->complete || im_feed_at(i)->complete(spec, err);
    }
    return ok;
}

static bool make_plan(const im_spec *spec, im_plan *plan, im_error *err)
{
    return open_models(spec, plan, err) && add_groups(spec, plan, err)
        && im_saving_check(spec, err);
}

const im_workload im_model_workload = {
    .command = {"run", "MODEL...", "time and compare models",
                (const im_example[]){
                    {"model.onnx", "time one model"},
                    {"fp32.onnx int8.onnx", "compare two: speed and outputs"},
                    {"model.onnx --threads 1,2,4", "compare settings"},
                    {"model.onnx --dim sequence=16-512x2", "sweep a dimension"},
                    {"model.onnx --interval 32ms", "one call every 32 ms, as in a stream"},
                    {"a.onnx b.onnx --export-json out.json", "keep every sample"},
                    {0},
                },
                add_options},
    .kinds = (const char *const[]){"model", NULL},
    .metrics = (const im_metric *const[]){&im_real_time_factor, IM_QUALITY_METRICS, NULL},
    .plan = make_plan,
    .complete = complete,
};
