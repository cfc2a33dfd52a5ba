#include "workload/tokenizer/workload.h"

#include "base/file.h"
#include "base/str.h"
#include "base/textfile.h"
#include "format/rows/samples.h"
#include "measure/supervisor/throwaway.h"
#include "runtime/python/host.h"
#include "runtime/tokenizer/tokenizer.h"
#include "spec/sweep.h"
#include "workload/tokenizer/group.h"
#include "workload/tokenizer/present.h"

#include <time.h>

static const im_option_set suite_options = {
    "Tokenizers",
    (const im_option[]){
        {"text", "FILE", IM_OPTION_TEXT, IM_OPTION_REPEATS,
         .help = "a text to encode whole (default: english, code, unicode and mixed, built in)"},
        {"include-hf", NULL, IM_OPTION_FLAG,
         .help = "add gpt2 and bert-base-uncased, from tokenizers and from the native engine"},
        {"device", "cpu|auto|cuda|rocm", IM_OPTION_CHOICE,
         .help = "where Crayon runs when no tokenizer is named", .fallback = "cpu"},
        {"threads", "N", IM_OPTION_INTEGER, .help = "threads that a Python library may use",
         .fallback = "1", .least = 1, .most = 4096},
        {0},
    },
};

static void add_options(im_options *options)
{
    im_options_add(options, &suite_options);
    im_options_add(options, &im_python_options);
}

static void release_ways(void *context)
{
    im_implementations *ways = context;
    for (size_t i = 0; i < ways->count; i++) {
        im_implementation_free(&ways->items[i]);
    }
    free(ways->items);
    free(ways);
}

static void add_name(json_t *names, const char *library, const char *target)
{
    json_t *name = json_sprintf("%s:%s", library, target);
    for (size_t i = 0; i < json_array_size(names); i++) {
        if (json_equal(json_array_get(names, i), name)) {
            json_decref(name);
            return;
        }
    }
    json_array_append_new(names, name);
}

static json_t *implementation_names(const im_spec *spec)
{
    static const char *const encodings[] = {"p50k_base", "cl100k_base", "o200k_base"};
    static const char *const hub_models[] = {"gpt2", "bert-base-uncased"};
    json_t *names = json_copy(spec->targets);
    if (json_array_size(names) == 0) {
        char *crayon = im_str_format("crayon:%s", im_json_text(spec->values, "device", "cpu"));
        add_name(names, crayon, "lite");
        add_name(names, crayon, "standard");
        free(crayon);
        for (size_t i = 0; i < IM_COUNT(encodings); i++) {
            add_name(names, "tiktoken", encodings[i]);
            add_name(names, "native", encodings[i]);
        }
    }
    for (size_t i = 0; im_json_flag(spec->values, "include_hf") && i < IM_COUNT(hub_models); i++) {
        add_name(names, "hf", hub_models[i]);
        add_name(names, "native", hub_models[i]);
    }
    return names;
}

static bool parse_ways(const im_spec *spec, im_implementations *ways, im_error *err)
{
    json_t *names = implementation_names(spec);
    const char *device = im_json_text(spec->values, "device", "cpu");
    bool ok = im_sweep_check_count(json_array_size(names), err)
           && (json_array_size(spec->targets) == 0 || im_str_equal(device, "cpu")
               || im_str_equal(device, "auto")
               || im_fail(err,
                          "--device does not place a tokenizer that is named; name crayon:%s:lite",
                          device));
    for (size_t i = 0; ok && i < json_array_size(names); i++) {
        ok = im_implementation_parse(json_string_value(json_array_get(names, i)),
                                     IM_PUSH(ways->items, ways->count), err);
    }
    json_decref(names);
    return ok;
}

/* Takes the reason. */
static void rule_out(im_implementation *way, im_status status, char *reason)
{
    free(way->reason);
    way->status = status;
    way->reason = reason;
}

/* The facts of im_python_packages, which the caller frees. With NULL, `status` says whether there
 * is no usable interpreter, which skips what needs one, or whether it crashed or hung. */
static json_t *ask_interpreter(const json_t *params, const im_limits *limits, bool devices,
                               im_status *status, im_error *err)
{
    im_job job = {0};
    im_answer answer = {.status = IM_STATUS_FAILED};
    json_t *keys = json_pack("{sb}", "devices", devices);
    if (im_job_add_stage(&job, &im_python_packages, "packages", "", params, keys, err)
        && im_ask(&job, 0, IM_ASK_FACTS, limits, &answer, err)) {
        json_object_del(answer.facts, "runtime");
    }
    *status = answer.status == IM_STATUS_FAILED ? IM_STATUS_SKIPPED : answer.status;
    im_job_free(&job);
    json_decref(keys);
    return answer.facts;
}

/* The interpreter is asked once, and its answer is kept in the result. */
static bool skip_missing(const im_spec *spec, const json_t *params, im_plan *plan, im_error *err)
{
    im_implementations *ways = plan->context;
    bool for_report = json_object_get(spec->values, "out") != NULL;
    bool needed = for_report;
    for (size_t i = 0; i < ways->count; i++) {
        needed |= ways->items[i].library != IM_LIBRARY_NATIVE;
    }
    im_status status = IM_STATUS_SKIPPED;
    json_t *found =
        needed ? ask_interpreter(params, &plan->limits, for_report, &status, err) : NULL;
    if (needed && !found && im_spec_given(spec, "python")) {
        return false;
    }
    json_object_set_new(plan->result->details, "environment", found ? found : json_null());
    for (size_t i = 0; i < ways->count; i++) {
        im_implementation *way = &ways->items[i];
        const char *package = im_implementation_package(way);
        if (way->library != IM_LIBRARY_NATIVE && !found) {
            rule_out(way, status, im_str_copy(err->message));
        } else if (package && !im_json_text(json_object_get(found, "versions"), package, NULL)) {
            rule_out(way, IM_STATUS_SKIPPED,
                     im_str_format("%s is not installed for %s; install it, or choose another "
                                   "interpreter with --python",
                                   package, im_json_text(found, "executable", "Python")));
        }
    }
    *err->message = '\0';
    return true;
}

/* A vocabulary that the user named must be there; one of our choosing only fails its cases. */
static bool locate_ways(const im_spec *spec, im_implementations *ways, im_error *err)
{
    for (size_t i = 0; i < ways->count; i++) {
        im_implementation *way = &ways->items[i];
        im_error cause = {0};
        if (way->status != IM_STATUS_OK || im_implementation_locate(way, &cause)) {
            continue;
        }
        if (i < json_array_size(spec->targets)) {
            return im_fail(err, "%s: %s", way->name, cause.message);
        }
        rule_out(way, IM_STATUS_FAILED, im_str_copy(cause.message));
    }
    return true;
}

/* The file's name, unless that would not tell it from another text. */
static const char *text_name(const json_t *paths, const char *path)
{
    size_t namesakes = 0;
    for (size_t i = 0; i < json_array_size(paths); i++) {
        const char *other = json_string_value(json_array_get(paths, i));
        namesakes += im_str_equal(im_path_name(other), im_path_name(path));
    }
    return namesakes > 1 ? path : im_path_name(path);
}

/* `path` is NULL for a built-in text. */
static bool add_text(const char *name, const char *path, const json_t *params, im_plan *plan,
                     im_error *err)
{
    im_buffer content = {0};
    im_suite_text text = {.name = name, .repeated = !path};
    bool ok = !path || im_textfile_read_guessing(path, &content, &text.guess, err);
    if (!path) {
        im_sample_add(im_sample_named(name), im_sample_named(name)->bytes, &content);
    }
    text.content = im_buffer_bytes(&content);
    ok = ok && (content.size || im_fail(err, "%s: is empty; give a file with text in it", name))
      && im_tokenizer_add_group(plan->context, text, params, plan, err);
    im_buffer_free(&content);
    return ok;
}

static bool add_texts(const im_spec *spec, const json_t *params, im_plan *plan, im_error *err)
{
    const json_t *paths = json_object_get(spec->values, "text");
    bool ok = true;
    for (size_t i = 0; ok && !paths && i < IM_SAMPLE_COUNT; i++) {
        ok = add_text(im_samples[i].name, NULL, params, plan, err);
    }
    for (size_t i = 0; ok && i < json_array_size(paths); i++) {
        const char *path = json_string_value(json_array_get(paths, i));
        bool built_in = im_sample_named(path) && (!im_file_exists(path) || im_file_is_folder(path));
        ok = add_text(text_name(paths, path), built_in ? NULL : path, params, plan, err);
    }
    return ok;
}

static bool choose_folder(im_spec *spec, im_error *err)
{
    (void)err;
    char folder[64];
    struct tm parts;
    time_t now = time(NULL);
    strftime(folder, sizeof folder, "benchmark_results/%Y%m%d_%H%M%S", localtime_r(&now, &parts));
    if (json_array_size(spec->targets) == 0 && !im_spec_given(spec, "out")) {
        im_json_set_text(spec->values, "out", folder);
    }
    return true;
}

static bool make_plan(const im_spec *spec, im_plan *plan, im_error *err)
{
    im_implementations *ways = im_alloc(1, sizeof *ways);
    json_t *params = json_pack("{sO sO*}", "threads", json_object_get(spec->values, "threads"),
                               "python", json_object_get(spec->values, "python"));
    plan->context = ways;
    plan->release = release_ways;
    bool ok = parse_ways(spec, ways, err) && skip_missing(spec, params, plan, err)
           && locate_ways(spec, ways, err) && add_texts(spec, params, plan, err);
    json_decref(params);
    return ok;
}

/* Not if every tokenizer was skipped. */
static bool succeeded(const im_spec *spec, const im_result *result, bool usual)
{
    (void)spec;
    return usual && im_group_reference(result->groups[0]);
}

const im_workload im_tokenizer_workload = {
    .command = {"tokenizers", "[IMPL...]",
                "time tokenizers, and check their ids against each other",
                (const im_example[]){
                    {"tokenizers", "Crayon, tiktoken and the native engine on the built-in texts"},
                    {"tokenizers tiktoken:o200k_base native:o200k_base --text book.txt",
                     "two on your own text"},
                    {"tokenizers hf:gpt2 native:gpt2 crayon:cpu:lite python:mine:make",
                     "every kind of IMPL"},
                    {0},
                },
                add_options},
    .kinds = (const char *const[]){"tokenizer", NULL},
    .metrics = (const im_metric *const[]){&im_mb_per_second, &im_first_pass_mb_per_second,
                                          &im_tokens_per_second, NULL},
    .succeeded = succeeded,
    .plan = make_plan,
    .complete = choose_folder,
    .present = im_tokenizer_present,
};
