#include "plan/plan.h"

#include "base/str.h"
#include "spec/sweep.h"

im_contest *im_plan_add_contest(im_plan *plan, const char *label, const im_hooks *hooks,
                                void *context)
{
    im_contest *contest = im_alloc(1, sizeof *contest);
    *contest = (im_contest){im_group_create(label), NULL, plan->method, hooks, context};
    *IM_PUSH(plan->result->groups, plan->result->group_count) = contest->group;
    *IM_PUSH(plan->contests, plan->contest_count) = contest;
    return contest;
}

im_job *im_contest_add_case(im_contest *contest, const char *name, const char *kind,
                            const json_t *params, im_case **record)
{
    size_t count = contest->group->case_count;
    *record = im_group_add_case(contest->group, name, kind, params);
    return IM_PUSH(contest->jobs, count);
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
    for (size_t i = 0; i < plan->contest_count; i++) {
        im_group *group = plan->contests[i]->group;
        for (size_t j = 0; j < group->case_count; j++) {
            make_unique(&group->cases[j], uses);
        }
    }
    json_decref(uses);
    return true;
}

void im_contest_release(im_contest *contest)
{
    if (contest->hooks && contest->hooks->release) {
        contest->hooks->release(contest);
    }
    for (size_t i = 0; contest->jobs && i < contest->group->case_count; i++) {
        im_job_free(&contest->jobs[i]);
    }
    free(contest->jobs);
    *contest = (im_contest){.group = contest->group};
}

void im_plan_free(im_plan *plan)
{
    for (size_t i = 0; i < plan->contest_count; i++) {
        im_contest_release(plan->contests[i]);
        free(plan->contests[i]);
    }
    if (plan->release) {
        plan->release(plan->context);
    }
    free(plan->contests);
    free(plan->examinations);
    free(plan->limits.cores);
    *plan = (im_plan){0};
}
