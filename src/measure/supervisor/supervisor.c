#include "measure/supervisor/supervisor.h"

#include "analysis/analysis.h"
#include "analysis/figures.h"
#include "host/system.h"
#include "measure/supervisor/throwaway.h"

static void warn_about_threads(im_group *group, size_t usable)
{
    for (size_t i = 0; i < group->case_count; i++) {
        im_case *record = &group->cases[i];
        int64_t threads = im_json_int(record->params, "threads", 1);
        if (record->status == IM_STATUS_OK && threads > (int64_t)usable) {
            im_case_warn(record, "too_many_threads",
                         "%lld threads share %zu usable core%s (by affinity and CPU quota); use "
                         "--threads %zu",
                         (long long)threads, usable, usable == 1 ? "" : "s", usable);
        }
    }
}

/* A failure is the case's. */
static void place_stages(const im_job *job, const im_limits *limits, im_case *record)
{
    for (size_t i = 0; i < job->stage_count && record->status == IM_STATUS_OK; i++) {
        json_t *stage = job->stages[i].spec;
        const im_runtime *runtime = job->stages[i].runtime;
        if (!runtime || !runtime->needs_placing || json_object_get(stage, "placement")
            || !runtime->needs_placing(json_object_get(stage, "params"))) {
            continue;
        }
        im_answer answer = {0};
        im_error err = {0};
        if (im_ask(job, i, IM_ASK_PLACEMENT, limits, &answer, &err)) {
            json_object_set(stage, "placement", answer.facts);
        } else if (!im_limits_interrupted(limits)) {
            if (job->stage_count > 1) {
                im_error_prefix(&err, "stage %s", im_json_text(stage, "name", "?"));
            }
            im_case_fail(record, answer.status, err.message);
        }
        im_answer_free(&answer);
    }
}

void im_run_experiment(im_experiment *experiment, const im_limits *limits,
                       const im_progress *progress)
{
    const im_hooks hooks = experiment->hooks ? *experiment->hooks : (im_hooks){0};
    im_error err = {0};
    bool prepared =
        !im_limits_interrupted(limits) && (!hooks.prepare || hooks.prepare(experiment, &err));
    if (!prepared && !im_limits_interrupted(limits)) {
        for (size_t i = 0; i < experiment->group->case_count; i++) {
            im_case_fail(&experiment->group->cases[i], IM_STATUS_FAILED, err.message);
        }
    }
    for (size_t i = 0; i < experiment->group->case_count && !im_limits_interrupted(limits); i++) {
        place_stages(&experiment->jobs[i], limits, &experiment->group->cases[i]);
    }
    (hooks.measure ? hooks.measure : im_measure)(experiment, limits, progress);
    warn_about_threads(experiment->group, im_system_usable_cores("", limits->core_count));
    im_analyse_group(experiment->group);
    if (prepared && hooks.conclude) {
        hooks.conclude(experiment);
        im_compare_figures(experiment->group);
    }
}

void im_supervise(im_plan *plan, const im_progress *progress)
{
    for (size_t i = 0; i < plan->experiment_count; i++) {
        im_run_experiment(plan->experiments[i], &plan->limits, progress);
        for (size_t j = 0; j < plan->examination_count; j++) {
            plan->examinations[j](plan->experiments[i], &plan->limits, progress);
        }
        im_experiment_release(plan->experiments[i]);
    }
    plan->result->interrupted = im_limits_interrupted(&plan->limits);
}

im_group *im_try_variant(const im_job *job, const json_t *changes, const im_method *method,
                         const im_limits *limits)
{
    im_experiment experiment = {.group = im_group_create(""), .method = *method};
    im_case *record = NULL;
    *im_experiment_add_case(&experiment, "as it is", "variant", NULL, &record) =
        im_job_vary(job, NULL);
    *im_experiment_add_case(&experiment, "changed", "variant", changes, &record) =
        im_job_vary(job, changes);
    im_run_experiment(&experiment, limits, NULL);
    im_experiment_release(&experiment);
    return experiment.group;
}
