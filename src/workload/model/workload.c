#include "workload/model/workload.h"

#include "measure/diagnosis/diagnosis.h"
#include "quality/metrics.h"
#include "runtime/registry.h"
#include "spec/sweep.h"
#include "workload/model/feeding.h"
#include "workload/model/group.h"
#include "workload/model/lateness.h"
#include "workload/model/quality/quality.h"
#include "workload/model/saving.h"
#include "workload/model/speech/speech.h"
#include "workload/model/text/feed.h"

void im_model_add_input_options(im_options *options)
{
    im_options_add(options, &im_naming_options);
    im_options_add(options, &im_input_options);
    im_options_add(options, &im_saving_options);
    for (size_t i = 0; im_feed_at(i); i++) {
        im_options_add(options, im_feed_at(i)->options);
    }
}

static void add_options(im_options *options)
{
    im_model_add_input_options(options);
    im_runtime_add_options(options);
    im_options_add(options, &im_quality_options);
    im_options_add(options, &im_diagnosis_options);
}

static void release_models(void *context)
{
    im_models_free(context);
    free(context);
}

static bool open_models(const im_spec *spec, im_plan *plan, im_error *err)
{
    im_options options = {0};
    im_model_add_input_options(&options);
    plan->context = im_alloc(1, sizeof(im_models));
    plan->release = release_models;
    return im_models_open(spec, &options, &plan->limits, plan->context, err);
}

static bool add_groups(const im_spec *spec, im_plan *plan, im_error *err)
{
    const im_models *models = plan->context;
    im_options options = {0};
    im_model_add_input_options(&options);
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
    return ok && im_quality_complete(spec, err);
}

static bool make_plan(const im_spec *spec, im_plan *plan, im_error *err)
{
    *IM_PUSH(plan->examinations, plan->examination_count) = im_model_examine_outputs;
    return open_models(spec, plan, err) && add_groups(spec, plan, err)
        && im_saving_check(spec, err);
}

const im_workload im_model_workload = {
    .command = {"run", "MODEL...", "time and compare models",
                (const im_example[]){
                    {"model.onnx", "time one model"},
                    {"fp32.onnx int8.onnx", "compare two: speed and outputs"},
                    {"model.onnx --threads 1,2,4", "compare settings"},
                    {"model.onnx --runtime onnxruntime,openvino", "compare runtimes"},
                    {"model.onnx --dim sequence=16-512x2", "sweep a dimension"},
                    {"model.onnx --interval 32ms", "one call every 32 ms, as in a stream"},
                    {"a.onnx b.onnx --export-json out.json", "keep every sample"},
                    {0},
                },
                add_options},
    .kinds = (const char *const[]){"model", NULL},
    .metrics =
        (const im_metric *const[]){&im_real_time_factor, &im_padding_share, &im_lateness_p50_ms,
                                   &im_lateness_p99_ms, IM_QUALITY_METRICS, NULL},
    .plan = make_plan,
    .complete = complete,
};
