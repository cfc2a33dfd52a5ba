#include "measure/plan/plan.h"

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

bool im_plan_finish(im_plan *plan, im_error *err)
{
    if (!im_sweep_check_count(im_result_case_count(plan->result), err)) {
        return false;
    }
    im_result_number_cases(plan->result);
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
