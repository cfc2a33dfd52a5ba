#include "workload/stream/workload.h"

#include "base/file.h"
#include "runtime/registry.h"
#include "workload/model/feeding.h"
#include "workload/model/models.h"
#include "workload/model/saving.h"
#include "workload/model/speech/speech.h"
#include "workload/stream/carried.h"
#include "workload/stream/figures.h"
#include "workload/stream/present.h"
#include "workload/stream/replay.h"

#include <math.h>

static const im_option_set other_options = {
    "Other inputs, and outputs",
    (const im_option[]){
        {"input", "NAME=FILE|VALUE", IM_OPTION_TEXT, IM_OPTION_REPEATS,
         .help = "what an input holds in every call, or what a state starts from"},
        {"dim", "NAME=N", IM_OPTION_INTEGER, .help = "the size of a named dimension",
         .separator = '='},
        {"shape", "NAME:SHAPE", IM_OPTION_SHAPE, .help = "an input's shape, as in state:2x1x128",
         .separator = ':'},
        {"save-outputs", "DIR", IM_OPTION_TEXT,
         .help = "write each output as NAME.npy, with the chunks stacked on a first axis"},
        {0},
    },
};

typedef struct {
    const im_spec *spec;
    im_models models;
    im_feeding *feedings; /* one for each model */
    size_t *owners;       /* for each case, its model; those that were refused follow */
    size_t case_count;
} streams;

static void add_workload_options(im_options *options)
{
    im_options_add(options, &im_naming_options);
    im_options_add(options, im_chunks_feed.options);
    im_options_add(options, &im_rate_options);
    im_options_add(options, &other_options);
}

static void add_options(im_options *options)
{
    add_workload_options(options);
    im_runtime_add_options(options);
}

/* A recording among the targets is the audio. */
static bool complete(im_spec *spec, im_error *err)
{
    for (size_t i = json_array_size(spec->targets); i-- > 0;) {
        json_t *target = json_array_get(spec->targets, i);
        if (!im_recording_is_named(json_string_value(target))) {
            continue;
        }
        if (json_object_get(spec->values, "audio")) {
            return im_fail(err, "a stream is of one recording, but several were named; keep one");
        }
        json_object_set(spec->values, "audio", target);
        json_array_remove(spec->targets, i);
    }
    return !im_spec_given(spec, "real_time") || !im_spec_given(spec, "interval")
        || im_fail(err, "--real-time and --interval both set the pace; leave one out");
}

static bool prepare(im_experiment *experiment, im_error *err)
{
    streams *s = experiment->context;
    bool ok = true;
    for (size_t i = 0; ok && i < s->models.count; i++) {
        ok = im_chunks_add_rest(&s->feedings[i], err);
    }
    return ok;
}

static void conclude_case(const im_experiment *experiment, size_t index, im_case *record)
{
    const streams *s = experiment->context;
    const im_feeding *feeding = &s->feedings[s->owners[index]];
    const im_job *job = &experiment->jobs[index];
    const im_chunks *chunks = feeding->state;
    const char *folder = im_json_text(s->spec->values, "save_outputs", NULL);
    im_buffer path = {0};
    im_error err = {0};
    double growth_bytes = 0;
    if (folder) {
        im_buffer_puts(&path, folder);
        im_saving_add_folder(&path, s->case_count > 1 ? record->name : "");
    }
    im_stream_figures(chunks, experiment->method.interval_ns, record);
    if (im_stream_replay(job, feeding->limits, path.data, record, &growth_bytes, &err)) {
        im_stream_memory(growth_bytes, record);
    } else if (!im_limits_interrupted(feeding->limits)) {
        im_case_fail(record, IM_STATUS_FAILED, err.message);
    }
    if (chunks->audio.doubt) {
        im_case_warn(record, "audio_length", "%s %s; save it anew", chunks->source,
                     chunks->audio.doubt);
    }
    im_buffer_free(&path);
}

static void conclude(im_experiment *experiment)
{
    const streams *s = experiment->context;
    for (size_t i = 0; i < s->case_count; i++) {
        im_case *record = &experiment->group->cases[i];
        if (record->status == IM_STATUS_OK) {
            conclude_case(experiment, i, record);
        }
    }
}

static void release(im_experiment *experiment)
{
    streams *s = experiment->context;
    for (size_t i = 0; s->feedings && i < s->models.count; i++) {
        im_feeding_free(&s->feedings[i]);
    }
    im_models_free(&s->models);
    free(s->feedings);
    free(s->owners);
    free(s);
}

static const im_hooks hooks = {.prepare = prepare, .conclude = conclude, .release = release};

/* Times of chunks can be compared only if the chunks last as long. Outputs can if they are the
 * same. */
static bool match(const im_feeding *first, im_feeding *feeding, im_error *err)
{
    const im_chunks *ours = feeding->state, *theirs = first->state;
    bool same = ours->port.rate == theirs->port.rate && ours->overlap == theirs->overlap
             && ours->port.normalises == theirs->port.normalises;
    feeding->input_source = same;
    return fabs(im_chunks_seconds(ours) / im_chunks_seconds(theirs) - 1) < 0.002
        || im_fail(err,
                   "its chunks last %s, and those of %s %s; give --chunk a duration, or stream "
                   "them apart",
                   im_units_time(1e9 * im_chunks_seconds(ours)).text, first->model->name,
                   im_units_time(1e9 * im_chunks_seconds(theirs)).text);
}

static bool add_cases(im_experiment *experiment, size_t owner, im_error *err)
{
    streams *s = experiment->context;
    im_feeding *feeding = &s->feedings[owner];
    const im_chunks *chunks = feeding->state;
    const json_t *settings = s->models.settings[owner];
    bool ok = im_feeding_make(feeding, err) && match(s->feedings, feeding, err);
    for (size_t i = 0; ok && i < json_array_size(settings); i++) {
        im_case *record = NULL;
        im_job *job = im_models_add_case(feeding->model, json_array_get(settings, i), "stream",
                                         experiment, &record);
        *IM_PUSH(s->owners, s->case_count) = owner;
        im_json_set_int(record->params, "chunk", (int64_t)chunks->chunk);
        json_object_set(record->details, "inputs", feeding->description);
        json_object_set_new(record->details, "stream", im_chunks_to_json(chunks));
        job->input_source = feeding->input_source;
        ok = im_chunks_feed.build(feeding, record->params, job, err)
          && (i > 0 || im_carried_check(feeding, job, chunks->carried, err));
    }
    return ok || im_error_context(err, "%s", feeding->model->name);
}

static bool make_plan(const im_spec *spec, im_plan *plan, im_error *err)
{
    streams *s = im_alloc(1, sizeof *s);
    im_experiment *experiment = im_plan_add_experiment(plan, "", &hooks, s);
    im_method *method = &experiment->method;
    im_options own = {0};
    add_workload_options(&own);
    s->spec = spec;
    bool ok = im_models_open(spec, &own, &plan->limits, &s->models, err);
    s->feedings = im_alloc(s->models.count, sizeof *s->feedings);
    for (size_t i = 0; ok && i < s->models.count; i++) {
        s->feedings[i] = (im_feeding){.spec = spec,
                                      .model = &s->models.models[i],
                                      .point = spec->values,
                                      .method = method,
                                      .limits = &plan->limits,
                                      .feed = &im_chunks_feed};
        ok = im_feeding_choose(&s->feedings[i], &plan->limits, false, err)
          && add_cases(experiment, i, err);
    }
    if (!ok) {
        return false;
    }
    im_models_add_refused(&s->models, "stream", experiment);
    method->whole_passes = method->unbroken_passes = true;
    if (im_spec_given(spec, "real_time")) {
        method->interval_ns = 1e9 * im_chunks_seconds(s->feedings->state);
    }
    return im_saving_check(spec, err);
}

const im_workload im_stream_workload = {
    .command = {"stream", "MODEL...", "send a recording through a model, chunk by chunk",
                (const im_example[]){
                    {"stream silero_vad.onnx --audio clip.wav",
                     "each chunk's time, with the state carried"},
                    {"stream silero_vad.onnx --audio clip.wav --real-time",
                     "at the recording's own pace"},
                    {0},
                },
                add_options},
    .kinds = (const char *const[]){"stream", NULL},
    .metrics = (const im_metric *const[]){&im_real_time_factor, &im_missed_deadlines,
                                          &im_time_growth, &im_memory_growth, NULL},
    .plan = make_plan,
    .complete = complete,
    .present = im_present_stream,
};
