#include "suite/suite.h"

#include "base/str.h"
#include "suite/files.h"
#include "suite/words.h"
#include "workload/run.h"

/* The kernels' limits, which are read without being named. */
static const char USUAL_RULES[] = "resources/submission_spec.json";

static bool goes_far(const im_suite *suite)
{
    bool far = false;
    for (size_t i = 0; i < suite->site_count; i++) {
        far |= suite->sites[i].kind != IM_SITE_LOCAL;
    }
    return far;
}

static bool add_option(const im_suite *suite, const im_option *option, const char *text,
                       im_files *files, json_t *far_words, im_error *err)
{
    if (im_str_equal(option->name, "show-output")) {
        return im_fail(err,
                       "--show-output cannot reach here from a suite or --on; do that run alone");
    }
    bool writes = im_str_starts(option->name, "save-");
    if (writes && goes_far(suite)) {
        return im_fail(err, "--%s would write on the other machine; leave it out, or --on",
                       option->name);
    }
    im_buffer far = {0};
    bool ok = !text || writes || im_files_add_named(files, option, text, &far, err);
    im_words_add_option(far_words, option->name, text ? im_buffer_text(&far) : NULL);
    im_buffer_free(&far);
    return ok;
}

/* `far_targets` may be NULL. */
static bool add_targets(const json_t *targets, im_files *files, json_t *far_targets, im_error *err)
{
    bool ok = true;
    for (size_t i = 0; ok && i < json_array_size(targets); i++) {
        im_buffer far = {0};
        ok = im_files_add_named(files, NULL, json_string_value(json_array_get(targets, i)), &far,
                                err);
        json_array_append_new(far_targets, json_string(im_buffer_text(&far)));
        im_buffer_free(&far);
    }
    return ok;
}

static bool add_words(const im_suite *suite, const im_spec *spec, const im_options *options,
                      im_files *files, json_t *far_words, im_error *err)
{
    json_t *far_targets = json_array();
    bool ok = add_targets(spec->targets, files, far_targets, err);
    for (size_t i = 0; ok && i < json_array_size(spec->typed); i++) {
        const json_t *pair = json_array_get(spec->typed, i);
        ok = add_option(suite,
                        im_words_find_option(options, json_string_value(json_array_get(pair, 0))),
                        json_string_value(json_array_get(pair, 1)), files, far_words, err);
    }
    im_words_add_targets(far_words, far_targets);
    json_decref(far_targets);
    return ok;
}

/* Completing a spec may add targets that no word names. */
static bool add_defaults(const im_workload *workload, const im_options *options, im_spec *spec,
                         im_files *files, im_error *err)
{
    size_t named = json_array_size(spec->targets);
    return (!workload->complete || workload->complete(spec, err))
        && im_gate_from_spec(spec, workload->metrics, &(im_gate){0}, err)
        && (json_array_size(spec->targets) == named || add_targets(spec->targets, files, NULL, err))
        && (!im_words_find_option(options, "spec-path") || im_files_add(files, USUAL_RULES, err));
}

bool im_suite_add_run(im_suite *suite, const char *name, const im_workload *workload,
                      const json_t *words, const json_t *more, im_error *err)
{
    if ((suite->run_count + 1) * suite->site_count > IM_MOST_TASKS) {
        return im_fail(err, "a suite has at most %d runs on all its machines; split it",
                       IM_MOST_TASKS);
    }
    im_suite_run *run = IM_PUSH(suite->runs, suite->run_count);
    *run = (im_suite_run){im_str_copy(name), json_deep_copy(words),
                          json_pack("[s]", workload->command.name), json_object()};
    suite->hashes = suite->hashes ? suite->hashes : json_object();
    im_files files = {run->files, suite->hashes, suite->folder};
    const im_options options = im_run_options(workload);
    const char **list = im_words_list(words);
    im_spec spec = {0};
    bool ok =
        im_spec_parse(workload->command.name, &options, list, json_array_size(words), &spec, err)
        && add_words(suite, &spec, &options, &files, run->far_words, err)
        && add_defaults(workload, &options, &spec, &files, err);
    for (size_t i = 0; ok && i < json_array_size(more); i++) {
        ok = im_files_add(&files, json_string_value(json_array_get(more, i)), err);
    }
    im_spec_free(&spec);
    free(list);
    return ok;
}

void im_suite_free(im_suite *suite)
{
    for (im_task *task = suite->tasks; task < suite->tasks + suite->task_count; task++) {
        free(task->label);
        free(task->path);
        free(task->error);
        im_result_free(&task->result);
    }
    for (im_suite_run *run = suite->runs; run < suite->runs + suite->run_count; run++) {
        free(run->name);
        json_decref(run->words);
        json_decref(run->far_words);
        json_decref(run->files);
    }
    for (size_t i = 0; i < suite->site_count; i++) {
        free(suite->sites[i].name);
    }
    free(suite->tasks);
    free(suite->runs);
    free(suite->sites);
    json_decref(suite->hashes);
    json_decref(suite->commit);
    *suite = (im_suite){0};
}
