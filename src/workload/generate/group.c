#include "workload/generate/group.h"

#include "analysis/figures.h"
#include "base/str.h"
#include "measure/supervisor/worker.h"
#include "workload/generate/metrics.h"
#include "workload/kernel/bandwidth.h"
#include "workload/model/speech/speech.h"

#include <math.h>

/* The usual budget of a lone case would be spent on one process, which gives no interval. */
static const double LONE_BUDGET_NS = 10e9;
static const double WARMUP_NS = 200e6;
/* Fewer weights than this never leave the processor's caches. */
static const double LEAST_STREAMED_BYTES = 16 << 20;

enum {
    WARMUP_STEPS = 5
};

typedef struct {
    const im_speaker *speaker;
    size_t prompt_tokens;
    double first_cache_bytes; /* after the prefill */
    double last_cache_bytes;
} member;

typedef struct {
    im_generation *run;
    json_t *held, *prompt, *answer; /* a speaker's own prompt outranks this one */
    im_input_sets *sets;            /* one for each model */
    member *members;                /* one for each case that has a model */
    size_t member_count;
} token_group;

static im_script script_of(const token_group *g, const im_speaker *s)
{
    return (im_script){g->held, s->prompt ? s->prompt : g->prompt, s->opening,
                       s->audio.count ? &s->audio : NULL, g->answer};
}

static bool prepare(im_experiment *experiment, im_error *err)
{
    const token_group *g = experiment->context;
    bool ok = true;
    for (size_t i = 0; ok && i < g->run->models.count; i++) {
        const im_speaker *speaker = &g->run->speakers[i];
        const im_script script = script_of(g, speaker);
        ok = im_script_make_sets(&script, speaker->traits.vocabulary, &g->sets[i], err);
    }
    return ok;
}

static bool ask_cache(im_worker *worker, double *bytes, im_error *err)
{
    json_t *request = json_object();
    json_t *reply = NULL;
    bool ok = im_worker_control(worker, 0, request, &reply, err);
    *bytes = im_json_number(reply, "cache_bytes", NAN);
    json_decref(request);
    json_decref(reply);
    return ok;
}

/* Minus infinity only forbids a token. */
static bool check_logits(im_case *record, im_worker *worker, im_error *err)
{
    im_tensors outputs = {0};
    bool ok = im_worker_outputs(worker, 0, &outputs, err);
    for (size_t i = 0; ok && i < outputs.items->bytes / sizeof(float); i++) {
        if (!(((const float *)outputs.items->data)[i] < INFINITY)) {
            ok = im_fail(err, "its logits are not all numbers; check the export, or use a type "
                              "with more range");
            im_case_fail(record, IM_STATUS_WRONG, err->message);
        }
    }
    im_tensors_free(&outputs);
    return ok;
}

static bool check(im_experiment *experiment, size_t index, im_worker *worker, im_error *err)
{
    const token_group *g = experiment->context;
    return check_logits(&experiment->group->cases[index], worker, err)
        && ask_cache(worker, &g->members[index].first_cache_bytes, err);
}

static bool finish(im_experiment *experiment, size_t index, im_worker *worker, im_error *err)
{
    const token_group *g = experiment->context;
    return check_logits(&experiment->group->cases[index], worker, err)
        && ask_cache(worker, &g->members[index].last_cache_bytes, err);
}

/* A slice opens with its previous step again, untimed. That would take a whole answer before the
 * very first, or where a model cannot go back; then none gets it, so that all are treated alike. */
static bool call(im_experiment *experiment, size_t index, im_worker *worker, const im_calls *calls,
                 im_timings *timings, im_error *err)
{
    (void)index;
    const token_group *g = experiment->context;
    bool rewinds = calls->first_set > 0;
    for (size_t i = 0; i < g->member_count; i++) {
        rewinds = rewinds && g->members[i].speaker->traits.rewinds;
    }
    im_calls own = *calls;
    own.untimed = rewinds ? IM_MIN(calls->untimed, WARMUP_STEPS) : 0;
    return im_worker_call(worker, &own, 0, timings, err);
}

static double bandwidth_for(const im_generation *run, const im_case *record)
{
    int64_t threads = im_json_int(record->params, "threads", 1);
    char *key = im_str_format("%lld", (long long)threads);
    if (!json_object_get(run->bandwidths, key)) {
        im_json_set_number(run->bandwidths, key, im_bandwidth_of_host(run->plan, (size_t)threads));
    }
    double gb_per_second = im_json_number(run->bandwidths, key, NAN);
    free(key);
    return gb_per_second;
}

/* Each step reads every weight, and the cache as it then is. */
static void add_bandwidth_share(const token_group *g, const member *m, im_case *record)
{
    const im_figure *rate = im_case_figure(record, im_decode_rate.key);
    double weight_bytes = (double)m->speaker->traits.weight_bytes;
    if (!rate || weight_bytes < LEAST_STREAMED_BYTES || !im_case_is_on_cpu(record)
        || im_limits_interrupted(&g->run->plan->limits)) {
        return;
    }
    double gb_per_second = bandwidth_for(g->run, record);
    double step_bytes = weight_bytes + (m->first_cache_bytes + m->last_cache_bytes) / 2;
    im_json_set_number(record->details, "memory_gb_per_second", gb_per_second);
    im_figure_give(record, &im_bandwidth_share, rate->value * step_bytes / (gb_per_second * 1e9),
                   NAN, NAN);
}

static void warn(const token_group *g, const member *m, im_case *record)
{
    if (m->prompt_tokens != g->members->prompt_tokens) {
        im_case_warn(record, "different_tokens",
                     "its tokenizer makes %zu tokens of the prompt, and the first model's makes "
                     "%zu, so they do different work; use --prompt-tokens for the same",
                     m->prompt_tokens, g->members->prompt_tokens);
    }
    int64_t single_from =
        im_json_int(json_object_get(record->details, "decoder"), "single_tokens_from", INT64_MAX);
    if (!m->speaker->language.encoding && m->prompt_tokens > 1
        && (int64_t)json_array_size(g->held) >= single_from) {
        im_case_warn(record, "prefill_by_token",
                     "at this depth the export takes one token in each call, so its first token "
                     "and prefill rate are for %zu calls; compare its decode rate only",
                     m->prompt_tokens);
    }
    const im_spec *spec = g->run->spec;
    if (m->speaker->audio.count && im_spec_given(spec, "new_tokens")
        && (int64_t)json_array_size(g->answer) == im_json_int(spec->values, "new_tokens", 0)) {
        im_case_warn(record, "transcript_cut",
                     "the transcript reached --new-tokens, so the real-time factor may be too "
                     "low; leave that out");
    }
    if (m->speaker->audio_cut) {
        im_case_warn(record, "audio_cut",
                     "the model hears only the first %g s of the recording, and the figures are "
                     "for those; give a shorter one",
                     m->speaker->audio_seconds);
    }
    if (!im_case_is_on_cpu(record) && !m->speaker->language.model->runtime->decoder) {
        im_case_warn(record, "cache_on_host",
                     "its cache goes to the device and back in every step, which a serving loop "
                     "would avoid; take its decode rate as a lower bound");
    }
}

/* What is compared is the tokens that each chose. */
static void compare_answers(im_case *record, const im_case *reference)
{
    const json_t *ours = json_object_get(record->details, "generated_ids");
    const json_t *theirs = json_object_get(reference->details, "generated_ids");
    if (ours && theirs && record != reference) {
        bool same = json_equal(ours, theirs);
        record->outputs = (im_agreement){true, same, same ? 0 : NAN, NAN, 1, json_array_size(ours)};
    }
}

static void conclude(im_experiment *experiment)
{
    const token_group *g = experiment->context;
    for (size_t i = 0; i < g->member_count; i++) {
        im_case *record = &experiment->group->cases[i];
        const member *m = &g->members[i];
        if (record->status != IM_STATUS_OK) {
            continue;
        }
        im_figure_derive(record, &im_decode_rate, 1);
        im_figure_derive(record, &im_ttft, 1e-3);
        im_figure_derive(record, &im_token_p99, 1e-3);
        if (m->speaker->audio.count) {
            im_figure_derive(record, &im_real_time_factor, m->speaker->audio_seconds);
        } else {
            im_figure_derive(record, &im_prefill_rate, (double)m->prompt_tokens);
        }
        im_figure_give(record, &im_cache_size, m->last_cache_bytes / im_unit_mb.size, NAN, NAN);
        add_bandwidth_share(g, m, record);
        compare_answers(record, im_group_reference(experiment->group));
        warn(g, m, record);
    }
}

void im_generation_score(im_experiment *experiment, const im_limits *limits,
                         const im_progress *progress)
{
    const token_group *g = experiment->context;
    const im_speaker **speakers = im_alloc(g->member_count, sizeof(im_speaker *));
    for (size_t i = 0; i < g->member_count; i++) {
        speakers[i] = g->members[i].speaker;
    }
    im_scoring_examine(&g->run->scoring, experiment->group, speakers, g->member_count, limits,
                       progress);
    free(speakers);
}

static void release(im_experiment *experiment)
{
    token_group *g = experiment->context;
    for (size_t i = 0; i < g->run->models.count; i++) {
        im_input_sets_free(&g->sets[i]);
    }
    json_decref(g->held);
    json_decref(g->prompt);
    json_decref(g->answer);
    free(g->sets);
    free(g->members);
    free(g);
}

static const im_hooks hooks = {.prepare = prepare,
                               .check = check,
                               .call = call,
                               .finish = finish,
                               .conclude = conclude,
                               .release = release};

/* Every model is fed the first one's answer, or tokens that are in every vocabulary. */
static void choose_tokens(token_group *g, const json_t *point, uint64_t seed)
{
    const im_generation *run = g->run;
    json_t *answer = json_object_get(json_array_get(run->speakers->answers, 0), "generated_ids");
    size_t vocabulary = SIZE_MAX;
    for (size_t i = 0; i < run->models.count; i++) {
        vocabulary = IM_MIN(vocabulary, run->speakers[i].traits.vocabulary);
    }
    size_t prompt_tokens = answer ? 0 : (size_t)im_json_int(point, "prompt_tokens", 0);
    size_t new_tokens = (size_t)im_json_int(run->spec->values, "new_tokens", 0);
    g->held = im_script_draw(seed, "held", (size_t)im_json_int(point, "depth", 0), vocabulary);
    g->prompt = im_script_draw(seed, "prompt", prompt_tokens, vocabulary);
    g->answer =
        answer ? json_incref(answer) : im_script_draw(seed, "answer", new_tokens, vocabulary);
}

/* Counts that the user gives are of whole answers. */
static void set_method(im_experiment *experiment, size_t steps)
{
    im_method *method = &experiment->method;
    method->whole_passes = true;
    method->episode_steps = steps;
    method->warmup_calls =
        method->warmup_given ? method->warmup_calls * steps : IM_MIN(steps, WARMUP_STEPS);
    method->warmup_ns = method->warmup_given ? method->warmup_ns : WARMUP_NS;
    method->warmup_given = true;
    if (experiment->group->case_count == 1 && !method->repeats && !method->iterations
        && method->budget_ns == 0) {
        method->budget_ns = LONE_BUDGET_NS;
    }
    method->iterations *= steps;
}

static bool add_case(im_experiment *experiment, size_t model, size_t setting, im_error *err)
{
    token_group *g = experiment->context;
    const im_speaker *speaker = &g->run->speakers[model];
    const im_script script = script_of(g, speaker);
    size_t prompt_tokens = json_array_size(script.prompt);
    json_t *answer = json_array_get(speaker->answers, setting);
    im_case *record = NULL;
    im_job *job = im_models_add_case(speaker->language.model,
                                     json_array_get(g->run->models.settings[model], setting),
                                     "generate", experiment, &record);
    *IM_PUSH(g->members, g->member_count) = (member){speaker, prompt_tokens, NAN, NAN};
    im_json_set_int(record->params, "prompt_tokens", (int64_t)prompt_tokens);
    im_json_set_int(record->params, "depth", (int64_t)json_array_size(g->held));
    im_json_set_int(record->params, "new_tokens", (int64_t)json_array_size(g->answer));
    json_object_update(record->details, answer);
    if (script.audio) {
        im_json_set_number(record->details, "audio_seconds", speaker->audio_seconds);
    }
    bool ok = im_speaker_check_room(speaker, json_array_size(g->held), prompt_tokens,
                                    json_array_size(g->answer), err)
           && im_language_add_stage(&speaker->language, record->params, im_script_tokens(&script),
                                    answer != NULL, job, err);
    if (ok) {
        job->stages->inputs = &g->sets[model];
    }
    return ok || im_error_context(err, "%s", speaker->language.model->name);
}

bool im_generation_add_group(im_generation *generation, const json_t *point, im_error *err)
{
    const im_models *models = &generation->models;
    token_group *g = im_alloc(1, sizeof *g);
    *g = (token_group){generation, .sets = im_alloc(models->count, sizeof *g->sets)};
    im_experiment *experiment =
        im_plan_add_experiment(generation->plan, im_json_text(point, "label", ""), &hooks, g);
    im_axes_add_all(&experiment->group->axes, json_object_get(point, "axes"));
    choose_tokens(g, json_object_get(point, "params"), experiment->method.seed);
    bool ok = true;
    for (size_t i = 0; i < models->count; i++) {
        for (size_t j = 0; ok && j < json_array_size(models->settings[i]); j++) {
            ok = add_case(experiment, i, j, err);
        }
    }
    im_models_add_refused(models, "generate", experiment);
    set_method(experiment, json_array_size(g->answer));
    return ok;
}
