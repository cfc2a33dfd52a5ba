#include "workload/run.h"

#include "format/hub/hub.h"
#include "host/git.h"
#include "host/system.h"
#include "measure/diagnosis/diagnosis.h"
#include "measure/supervisor/supervisor.h"
#include "runtime/choice.h"
#include "runtime/registry.h"

const im_option_set im_tag_options = {
    "History",
    (const im_option[]){
        {"tag", "KEY=VALUE", IM_OPTION_TEXT, .help = "a label to save with the result",
         .separator = '='},
        {0},
    },
};

im_options im_run_options(const im_workload *workload)
{
    im_options options = {0};
    if (workload->command.add_options) {
        workload->command.add_options(&options);
    }
    im_options_add(&options, &im_method_options);
    im_options_add(&options, &im_limit_options);
    im_options_add(&options, &im_gate_options);
    im_options_add(&options, &im_tag_options);
    return options;
}

/* Puts the path in the cache in place of an address, in a value or in a list of them. */
static bool fetch_data(json_t *value, im_error *err)
{
    const char *url = json_string_value(value);
    char *path = NULL;
    bool ok = !url || !im_hub_is_url(url) || im_hub_fetch_tree(url, &path, err);
    if (path) {
        json_string_set_nocheck(value, path);
    }
    free(path);
    for (size_t i = 0; ok && i < json_array_size(value); i++) {
        ok = fetch_data(json_array_get(value, i), err);
    }
    return ok;
}

static bool consult_hub(im_spec *spec, im_error *err)
{
    static const char *const data_keys[] = {"inputs", "text", "audio", "images", "labels"};
    im_hub_advance(spec->targets);
    im_hub_advance(spec->values);
    bool ok = im_hub_expand(spec->targets, err);
    for (size_t i = 0; ok && i < IM_COUNT(data_keys); i++) {
        ok = fetch_data(json_object_get(spec->values, data_keys[i]), err);
    }
    return ok;
}

bool im_run_spec(const im_workload *workload, const im_options *options, const char *const *words,
                 size_t count, im_spec *spec, im_error *err)
{
    return im_spec_parse(workload->command.name, options, words, count, spec, err)
        && consult_hub(spec, err) && (!workload->complete || workload->complete(spec, err));
}

/* Whether a stage's runtime has these options, or else takes that key of --set. A case that has no
 * stage yet might use any. */
static bool may_use(const im_plan *plan, const im_option_set *options, const char *key)
{
    bool used = plan->experiment_count == 0;
    for (size_t i = 0; i < plan->experiment_count; i++) {
        const im_experiment *experiment = plan->experiments[i];
        for (size_t j = 0; j < experiment->group->case_count; j++) {
            const im_job *job = &experiment->jobs[j];
            used |= job->stage_count == 0;
            for (size_t k = 0; k < job->stage_count; k++) {
                const im_runtime *runtime = job->stages[k].runtime;
                used |= options ? runtime->options == options : !im_runtime_disowns(runtime, key);
            }
        }
    }
    return used;
}

static bool check_settings(const im_spec *spec, const im_plan *plan, im_error *err)
{
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (json_object_get(spec->values, "set"), key, value) {
        if (!may_use(plan, NULL, key)) {
            return im_fail(
                err, "--set %s is for a runtime that runs none of these models; leave it out", key);
        }
    }
    return true;
}

/* Those of a hosted runtime are let through, since it may also export a model for another. */
static bool check_runtime_options(const im_spec *spec, const im_plan *plan, im_error *err)
{
    bool ok = true;
    for (size_t i = 0; ok && im_runtime_at(i); i++) {
        const im_runtime *runtime = im_runtime_at(i);
        if (!runtime->formats || !runtime->options || runtime->host_options
            || may_use(plan, runtime->options, NULL)) {
            continue;
        }
        for (const im_option *option = runtime->options->options; ok && option->name; option++) {
            char *key = im_option_key(option);
            ok = !im_spec_given(spec, key)
              || im_fail(err, "--%s is for %s, which runs none of these models; leave it out",
                         option->name, runtime->options->title);
            free(key);
        }
    }
    return ok;
}

bool im_run(const im_workload *workload, const im_spec *spec, im_run_hooks hooks, im_result *result,
            im_gate_outcome *outcome, im_error *err)
{
    *result = (im_result){.command = json_incref(spec->words), .details = json_object()};
    im_plan plan = {.result = result, .method = im_method_from_spec(spec)};
    bool ok = im_gate_from_spec(spec, workload->metrics, &plan.method.gate, err)
           && im_limits_from_spec(spec, &plan.limits, err) && workload->plan(spec, &plan, err)
           && im_plan_finish(&plan, err) && check_runtime_options(spec, &plan, err)
           && check_settings(spec, &plan, err) && im_gate_check(&plan.method.gate, result, err)
           && (!hooks.begin || hooks.begin(spec, result, err));
    if (ok) {
        result->system = im_system_describe("", plan.limits.core_count);
        plan.limits.interrupted = hooks.interrupted;
        im_diagnosis_arrange(spec, &plan);
        im_supervise(&plan, hooks.progress);
        json_object_update(im_json_child_object(result->details, "tags"),
                           json_object_get(spec->values, "tag"));
        json_object_set_new(result->details, "commit", im_git_commit("."));
        *outcome = im_gate_judge(&plan.method.gate, result);
    }
    im_plan_free(&plan);
    return ok;
}
