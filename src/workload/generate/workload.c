#include "workload/generate/workload.h"

#include "base/str.h"
#include "runtime/registry.h"
#include "spec/sweep.h"
#include "workload/generate/files.h"
#include "workload/generate/group.h"
#include "workload/generate/metrics.h"
#include "workload/generate/present.h"
#include "workload/model/speech/speech.h"

enum {
    MOST_TOKENS = 1 << 20
};

static const im_option_set token_options = {
    "Generating",
    (const im_option[]){
        {"prompt-tokens", "LIST", IM_OPTION_INTEGER, IM_OPTION_LIST | IM_OPTION_SWEEPS,
         "the length of a prompt of random tokens; a list makes a curve", .fallback = "128",
         .least = 1, .most = MOST_TOKENS},
        {"new-tokens", "N", IM_OPTION_INTEGER,
         .help = "the length of the answer; with --prompt, the most; a transcript is cut only if "
                 "this is given",
         .fallback = "64", .least = 1, .most = MOST_TOKENS},
        {"depth", "LIST", IM_OPTION_INTEGER, IM_OPTION_LIST | IM_OPTION_SWEEPS,
         "tokens that the cache holds before the prompt; a list makes a curve", .fallback = "0",
         .most = MOST_TOKENS},
        {"prompt", "TEXT", IM_OPTION_TEXT, IM_OPTION_PARAM,
         .help = "a real prompt: tokens are chosen greedily, and the text is shown"},
        {"audio", "FILE", IM_OPTION_TEXT, IM_OPTION_PARAM,
         .help = "a recording for a Whisper model to transcribe"},
        {"tokenizer", "NAME|FILE", IM_OPTION_TEXT,
         .help = "for the prompt and the text (default: each model's own)"},
        {0},
    },
};

static void add_options(im_options *options)
{
    im_options_add(options, &im_naming_options);
    im_options_add(options, &token_options);
    im_options_add(options, &im_scoring_options);
    im_runtime_add_options(options);
}

static bool check_options(const im_spec *spec, im_error *err)
{
    int prompts = im_spec_given(spec, "prompt") + im_spec_given(spec, "prompt_tokens")
                + im_spec_given(spec, "audio");
    if (prompts > 1) {
        return im_fail(err, "--prompt, --prompt-tokens and --audio each give the prompt; keep one");
    }
    bool chooses = im_spec_given(spec, "prompt") || im_spec_given(spec, "audio");
    if (!chooses && im_spec_given(spec, "fail_if_different")) {
        return im_fail(err, "--fail-if-different compares the tokens that models choose; give "
                            "--prompt or --audio");
    }
    if (!chooses && !im_spec_given(spec, "text") && im_spec_given(spec, "tokenizer")) {
        return im_fail(err, "random tokens need no --tokenizer; give --prompt or --text");
    }
    if (im_spec_given(spec, "atol") || im_spec_given(spec, "rtol")) {
        return im_fail(err, "tokens are compared exactly; leave out --atol and --rtol");
    }
    return !im_spec_given(spec, "interval")
        || im_fail(err, "each token follows the last at once; leave out --interval");
}

static void release(void *context)
{
    im_generation *run = context;
    for (size_t i = 0; run->speakers && i < run->models.count; i++) {
        im_speaker_free(&run->speakers[i]);
    }
    im_scoring_close(&run->scoring);
    im_models_free(&run->models);
    json_decref(run->bandwidths);
    free(run->speakers);
    free(run);
}

static bool open_speakers(im_generation *run, im_error *err)
{
    const im_models *models = &run->models;
    run->speakers = im_alloc(models->count, sizeof *run->speakers);
    for (size_t i = 0; i < models->count; i++) {
        if (!im_language_open(&models->models[i], &run->speakers[i].language, err)) {
            return im_error_context(err, "%s", models->models[i].name);
        }
    }
    for (size_t i = 0; i < models->count; i++) {
        if (!im_speaker_hear(&run->speakers[i], run->spec, models->settings[i], &run->plan->limits,
                             err)) {
            return im_error_context(err, "%s", models->models[i].name);
        }
    }
    return true;
}

static bool add_groups(im_generation *run, im_error *err)
{
    json_t *points = im_sweep_points(&(im_options){{&token_options}, 1}, run->spec->values,
                                     IM_OPTION_SWEEPS, err);
    size_t cases = 0;
    for (size_t i = 0; i < run->models.count; i++) {
        cases += json_array_size(run->models.settings[i]) * json_array_size(points);
    }
    bool ok = points && im_sweep_check_count(cases, err);
    for (size_t i = 0; ok && i < json_array_size(points); i++) {
        ok = im_generation_add_group(run, json_array_get(points, i), err);
    }
    json_decref(points);
    return ok;
}

static bool make_plan(const im_spec *spec, im_plan *plan, im_error *err)
{
    im_generation *run = plan->context = im_alloc(1, sizeof *run);
    *run = (im_generation){spec, plan, .bandwidths = json_object()};
    plan->release = release;
    *IM_PUSH(plan->examinations, plan->examination_count) = im_generation_score;
    run->models.locate = im_language_locate;
    return check_options(spec, err)
        && im_models_open(spec, &(im_options){{&token_options}, 1}, &plan->limits, &run->models,
                          err)
        && open_speakers(run, err)
        && im_scoring_open(&run->scoring, spec, plan, run->speakers, run->models.count, err)
        && add_groups(run, err);
}

const im_workload im_generate_workload = {
    .command = {"generate", "MODEL...", "time to first token and tokens a second",
                (const im_example[]){
                    {"generate hf://distilbert/distilgpt2", "time one language model"},
                    {"generate q8_0.gguf onnx-int4/ --threads 2",
                     "compare two, on the same tokens"},
                    {"generate model/ --prompt-tokens 32-512x2 --depth 0,1024", "curves"},
                    {"generate model/ --prompt 'Once upon a time'", "see what it writes"},
                    {"generate q8_0.gguf q4_0.gguf --text rows.txt", "what the smaller one loses"},
                    {"generate whisper/ --audio speech.wav", "from a recording to its last token"},
                    {0},
                },
                add_options},
    .kinds = (const char *const[]){"generate", NULL},
    .metrics =
        (const im_metric *const[]){
            &im_decode_rate, &im_ttft, &im_token_p99, &im_prefill_rate, &im_real_time_factor,
            &im_cache_size, &im_bandwidth_share, &im_quality_metrics[IM_KL_DIVERGENCE],
            &im_quality_metrics[IM_TOP1_AGREEMENT], &im_quality_metrics[IM_PERPLEXITY],
            &im_quality_metrics[IM_PERPLEXITY_DIFFERENCE], &im_quality_metrics[IM_WORD_ERROR_RATE],
            NULL},
    .plan = make_plan,
    .present = im_generate_present,
};
