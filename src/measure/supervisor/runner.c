#include "measure/supervisor/runner.h"

#include "base/str.h"
#include "format/registry.h"
#include "host/clock.h"
#include "measure/supervisor/episodes.h"
#include "stats/summary.h"

#include <math.h>

static const im_job *job_of(const im_runner *runner)
{
    return &runner->experiment->jobs[runner->index];
}

static im_hooks hooks_of(const im_runner *runner)
{
    return runner->experiment->hooks ? *runner->experiment->hooks : (im_hooks){0};
}

im_repeat *im_runner_repeat(const im_runner *runner)
{
    return &runner->record->repeats[runner->record->repeat_count - 1];
}

void im_runner_close(im_runner *runner)
{
    if (runner->worker) {
        im_runner_repeat(runner)->peak_bytes = im_worker_close(runner->worker);
        runner->worker = NULL;
        if (runner->experiment->method.episode_steps) {
            im_episodes_gather(runner->record, runner->experiment->method.episode_steps);
        }
    }
}

bool im_runner_fail(im_runner *runner, const im_error *err)
{
    /* Ctrl-C is no fault of the case's. */
    if (!im_limits_interrupted(runner->limits)) {
        im_case_fail(runner->record,
                     runner->worker ? im_worker_status(runner->worker) : IM_STATUS_FAILED,
                     err->message);
    }
    im_runner_close(runner);
    return false;
}

static void record_facts(im_runner *runner, size_t stage, json_t *facts)
{
    im_case *record = runner->record;
    const json_t *warnings = json_object_get(facts, "warnings");
    for (size_t i = 0; i < json_array_size(warnings); i++) {
        const json_t *warning = json_array_get(warnings, i);
        im_case_warn(record, im_json_text(warning, "code", "runtime"), "%s",
                     im_json_text(warning, "message", ""));
    }
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (facts, key, value) {
        if (im_str_equal(key, "warnings") || im_str_equal(key, "signature")) {
            continue;
        }
        if (record->stage_count) {
            json_object_set(record->stages[stage].details, key, value);
        }
        if (stage == job_of(runner)->main_stage) {
            json_object_set(record->details, key, value);
        }
    }
}

static void record_load(im_runner *runner)
{
    const json_t *loaded = im_worker_loaded(runner->worker);
    im_repeat *repeat = im_runner_repeat(runner);
    runner->grain_ns = im_json_number(loaded, "grain_ns", 0);
    repeat->whole.import_ns = repeat->whole.load_ns = 0;
    for (size_t i = 0; i < job_of(runner)->stage_count; i++) {
        const json_t *stage = json_array_get(json_object_get(loaded, "stages"), i);
        double import_ns = im_json_number(stage, "import_ns", 0);
        double load_ns = im_json_number(stage, "load_ns", 0);
        repeat->whole.import_ns += import_ns;
        repeat->whole.load_ns += load_ns;
        if (runner->record->stage_count) {
            repeat->stages[i].import_ns = import_ns;
            repeat->stages[i].load_ns = load_ns;
        }
        if (runner->record->repeat_count == 1) {
            record_facts(runner, i, json_object_get(stage, "facts"));
        }
    }
}

static double sample_ns(const im_runner *runner, const im_timings *timings, size_t sample)
{
    size_t stages = job_of(runner)->stage_count;
    double sum = 0;
    for (size_t stage = 0; stage < stages; stage++) {
        sum += (double)timings->elapsed_ns[sample * stages + stage];
    }
    return sum;
}

static bool make_calls(im_runner *runner, const im_calls *calls, im_timings *timings, im_error *err)
{
    const im_hooks hooks = hooks_of(runner);
    double expected_ns =
        runner->call_ns * (double)(calls->untimed + calls->samples * calls->calls_per_sample)
        + (double)calls->interval_ns * (double)calls->samples;
    bool ok = hooks.call
                ? hooks.call(runner->experiment, runner->index, runner->worker, calls, timings, err)
                : im_worker_call(runner->worker, calls, expected_ns, timings, err);
    if (!ok) {
        return false;
    }
    double samples[IM_MAX_SLICE_SAMPLES];
    for (size_t i = 0; i < calls->samples; i++) {
        samples[i] = sample_ns(runner, timings, i);
    }
    runner->alone = timings->waits && timings->waits->alone;
    runner->core = timings->core;
    runner->call_ns =
        fmax(1, im_stats_median(samples, calls->samples) / (double)calls->calls_per_sample);
    return true;
}

bool im_runner_call(im_runner *runner, const im_calls *calls, im_timings *timings)
{
    im_error err = {0};
    return make_calls(runner, calls, timings, &err) || im_runner_fail(runner, &err);
}

static void begin_repeat(im_runner *runner)
{
    const im_job *job = job_of(runner);
    im_case *record = runner->record;
    while (job->stage_count > 1 && record->stage_count < job->stage_count) {
        im_case_add_stage(record, im_json_text(job->stages[record->stage_count].spec, "name", ""));
    }
    record->input_set_count = runner->experiment->method.episode_steps ? 1 : im_job_set_count(job);
    const im_series unknown = {.import_ns = NAN, .load_ns = NAN, .first_call_ns = NAN};
    im_repeat *repeat = im_case_add_repeat(record);
    repeat->whole = unknown;
    for (size_t i = 0; i < record->stage_count; i++) {
        repeat->stages[i] = unknown;
    }
}

static bool recover(im_runner *runner, im_error *err)
{
    im_status status = im_worker_status(runner->worker);
    const im_hooks hooks = hooks_of(runner);
    if (!hooks.recover || runner->recovered || runner->record->repeat_count > 1
        || status == IM_STATUS_TIMEOUT || im_limits_interrupted(runner->limits)) {
        return im_runner_fail(runner, err);
    }
    im_runner_close(runner);
    runner->recovered = true;
    runner->wants_restart = hooks.recover(runner->experiment, runner->index, err);
    if (!runner->wants_restart && !im_limits_interrupted(runner->limits)) {
        im_case_fail(runner->record, status, err->message);
    }
    return false;
}

/* After the load, so that a file that is replaced just before it is caught too. */
static bool check_files(const im_job *job, im_error *err)
{
    bool ok = true;
    for (size_t i = 0; ok && i < job->stage_count; i++) {
        ok = !job->stages[i].file || im_model_file_check(job->stages[i].file, err);
    }
    return ok;
}

/* Later processes find the first one's work in a cache, so only its time is kept. */
static bool bind_inputs(im_runner *runner, im_error *err)
{
    const im_job *job = job_of(runner);
    int64_t start_ns = im_clock_ns();
    bool ok = im_worker_bind(runner->worker, job, err);
    double elapsed_ns = (double)(im_clock_ns() - start_ns);
    for (size_t i = 0; ok && runner->record->repeat_count == 1 && i < job->stage_count; i++) {
        if (job->stages[i].runtime->compiles && !json_object_get(job->stages[i].spec, "wires")) {
            json_t *request = json_pack("{sb}", "compiled", true);
            json_t *reply = NULL;
            ok = im_worker_control(runner->worker, i, request, &reply, err);
            json_object_set_new(runner->record->details, "compile",
                                json_pack("{sf sb}", "ms", elapsed_ns / 1e6, "cached",
                                          im_json_flag(reply, "cached")));
            json_decref(request);
            json_decref(reply);
        }
    }
    return ok;
}

bool im_runner_open(im_runner *runner)
{
    im_error err = {0};
    im_timings timings = {0};
    begin_repeat(runner);
    bool loaded = im_worker_open(job_of(runner), runner->limits, &runner->worker, &err);
    if (!check_files(job_of(runner), &err) || !loaded) {
        return im_runner_fail(runner, &err);
    }
    record_load(runner);
    runner->call_ns = 0;
    if (!bind_inputs(runner, &err)
        || !make_calls(runner, &(im_calls){.samples = 1, .calls_per_sample = 1}, &timings, &err)) {
        return recover(runner, &err);
    }
    im_repeat *repeat = im_runner_repeat(runner);
    repeat->whole.first_call_ns = sample_ns(runner, &timings, 0);
    for (size_t i = 0; i < runner->record->stage_count; i++) {
        repeat->stages[i].first_call_ns = (double)timings.elapsed_ns[i];
    }
    return true;
}

static void add_sample(im_series *series, double ns)
{
    *IM_PUSH(series->samples_ns, series->sample_count) = ns;
}

/* In a request of its own, since hooks hold a slice's time against the supervisor's clock. */
static bool take_yardstick(im_runner *runner)
{
    im_error err = {0};
    im_timings timings = {0};
    if (!im_worker_call(runner->worker, &(im_calls){.yardstick = true}, 0, &timings, &err)) {
        return im_runner_fail(runner, &err);
    }
    im_repeat *repeat = im_runner_repeat(runner);
    if (timings.yardstick_ns > 0) {
        *IM_PUSH(repeat->yardstick_ns, repeat->yardstick_count) = timings.yardstick_ns;
    }
    return true;
}

/* A thread that computes by itself is held up by just as long as it waits. Other threads, or a
 * device, may get on with the work meanwhile, or be kept waiting in turn. */
static void record_waits(im_runner *runner, const im_calls *calls, const im_waits *waits)
{
    im_repeat *repeat = im_runner_repeat(runner);
    if (!waits->alone || !im_case_is_on_cpu(runner->record)) {
        repeat->slices[repeat->slice_count - 1].crowding = rint(1e3 * waits->crowding) / 1e3;
        return;
    }
    for (size_t i = 0; i < calls->samples; i++) {
        size_t sample = repeat->whole.sample_count - calls->samples + i;
        double ns = floor((double)waits->ns[i] / (double)calls->calls_per_sample);
        if (ns > 0 && ns < repeat->whole.samples_ns[sample]) {
            *IM_PUSH(repeat->waits, repeat->wait_count) = (im_wait){sample, ns};
        }
    }
}

bool im_runner_slice(im_runner *runner, const im_calls *calls, size_t round)
{
    im_timings timings = {0};
    if (!im_runner_call(runner, calls, &timings)) {
        return false;
    }
    im_repeat *repeat = im_runner_repeat(runner);
    size_t stages = runner->record->stage_count;
    for (size_t i = 0; i < calls->samples; i++) {
        /* A batch's mean is kept to a hundredth of a nanosecond, which is short to write. */
        add_sample(&repeat->whole,
                   rint(100 * sample_ns(runner, &timings, i) / (double)calls->calls_per_sample)
                       / 100);
        for (size_t stage = 0; stage < stages; stage++) {
            add_sample(&repeat->stages[stage], (double)timings.elapsed_ns[i * stages + stage]);
        }
    }
    *IM_PUSH(repeat->slices, repeat->slice_count) = (im_slice){round, calls->samples, 0};
    if (timings.waits) {
        record_waits(runner, calls, timings.waits);
    }
    for (size_t i = 0; i < json_array_size(timings.late_ns); i++) {
        *IM_PUSH(repeat->late_ns, repeat->late_count) =
            json_number_value(json_array_get(timings.late_ns, i));
    }
    repeat->cpu_ns += timings.cpu_ns;
    repeat->denormals |= timings.denormals;
    return take_yardstick(runner);
}
