#include "measure/plan/plan.h"

#include "base/str.h"
#include "spec/sweep.h"

im_experiment *im_plan_add_experiment(im_plan *plan, const char *label, const im_hooks *hooks,
                                      void *context)
{
    im_experiment *experiment = im_alloc(1, sizeof *experiment);
    *experiment = (im_experiment){im_group_create(label), NULL, plan->method, hooks, context};
    *IM_PUSH(plan->result->groups, plan->result->group_count) = experiment->group;
    *IM_PUSH(plan->experiments, plan->experiment_count) = experiment;
    return experiment;
}

im_job *im_experiment_add_case(im_experiment *experiment, const char *name, const char *kind,
                               const json_t *params, im_case **record)
{
    size_t count = experiment->group->case_count;
    *record = im_group_add_case(experiment->group, name, kind, params);
    return IM_PUSH(experiment->jobs, count);
}

static void make_unique(im_case *record, json_t *uses)
{
    char *name = im_str_copy(record->name);
    int64_t number = im_json_int(uses, record->name, 1);
    while (json_object_get(uses, name)) {
        free(name);
        name = im_str_format("%s #%lld", record->name, (long long)++number);
    }
    im_json_set_int(uses, name, 1);
    im_json_set_int(uses, record->name, number);
    free(record->name);
    record->name = name;
}

bool im_plan_finish(im_plan *plan, im_error *err)
{
    if (!im_sweep_check_count(im_result_case_count(plan->result), err)) {
        return false;
    }
    json_t *uses = json_object();
    for (size_t i = 0; i < plan->experiment_count; i++) {
        im_group *group = plan->experiments[i]->group;
        for (size_t j = 0; j < group->case_count; j++) {
            make_unique(&group->cases[j], uses);
        }
    }
    json_decref(uses);
    return true;
}

void im_experiment_release(im_experiment *experiment)
{
    if (experiment->hooks && experiment->hooks->release) {
        experiment->hooks->release(experiment);
    }
    for (size_t i = 0; experiment->jobs && i < experiment->group->case_count; i++) {
        im_job_free(&experiment->jobs[i]);
    }
    free(experiment->jobs);
    *experiment = (im_experiment){.group = experiment->group};
}

void im_plan_free(im_plan *plan)
{
    for (size_t i = 0; i < plan->experiment_count; i++) {
        im_experiment_release(plan->experiments[i]);
        free(plan->experiments[i]);
    }
    if (plan->release) {
        plan->release(plan->context);
    }
    free(plan->experiments);
    free(plan->examinations);
    free(plan->limits.cores);
    *plan = (im_plan){0};
}
