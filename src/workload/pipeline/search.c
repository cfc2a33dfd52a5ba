#include "workload/pipeline/search.h"

#include "workload/pipeline/choice.h"
#include "workload/pipeline/stage.h"

#define KIND "placement"

static im_experiment *add_search(im_plan *plan, const char *label, const im_hooks *hooks,
                                 void *context)
{
    im_experiment *experiment = im_plan_add_experiment(plan, label, hooks, context);
    experiment->group->relation = IM_SEARCH;
    return experiment;
}

static void conclude_stage(im_experiment *experiment)
{
    im_pipeline_stage *stage = experiment->context;
    const im_case *reference = im_group_reference(experiment->group);
    size_t winner = im_pipeline_choose(experiment->group);
    if (winner != SIZE_MAX) {
        stage->first = (size_t)(reference - experiment->group->cases);
        stage->chosen = winner;
    }
}

static const im_hooks stage_hooks = {.conclude = conclude_stage};

static void add_stage_search(im_pipeline_stage *stage, im_plan *plan)
{
    im_experiment *experiment = add_search(plan, stage->plan->name, &stage_hooks, stage);
    for (size_t i = 0; i < json_array_size(stage->placements); i++) {
        const json_t *point = json_array_get(stage->placements, i);
        char *name = im_str_format("%s %s", stage->plan->name, im_json_text(point, "label", ""));
        im_case *record = NULL;
        im_error err = {0};
        im_job *job = im_experiment_add_case(experiment, name, KIND,
                                             json_object_get(point, "params"), &record);
        im_case_identify(record, experiment->group, stage->plan->name, stage->plan->name,
                         json_object_get(point, "axes"));
        json_object_set(record->details, "inputs", stage->feeding.description);
        if (!im_pipeline_add_stage(stage, i, true, job, &err)) {
            im_case_fail(record, IM_STATUS_FAILED, err.message);
        }
        job->input_source = 1;
        free(name);
    }
}

static bool add_rival(im_experiment *experiment, const char *name, im_placing placing,
                      im_error *err)
{
    im_case *record = NULL;
    im_job *job = im_experiment_add_case(experiment, name, KIND, NULL, &record);
    json_object_set_new(record->details, "spinning", json_boolean(placing.spins));
    job->input_source = 1;
    return im_pipeline_add_sequence(experiment->context, placing, job, err);
}

/* Which rivals there are is known only once the stages have been searched. */
static bool prepare_confirmation(im_experiment *experiment, im_error *err)
{
    const im_pipeline *pipeline = experiment->context;
    bool changed = false;
    for (size_t i = 0; i < pipeline->manifest.count; i++) {
        const im_pipeline_stage *stage = &pipeline->stages[i];
        changed |= im_pipeline_is_wired(stage) && stage->chosen != stage->first;
    }
    if (!changed && !im_pipeline_may_spin(pipeline)) {
        im_case_fail(experiment->group->cases, IM_STATUS_SKIPPED,
                     "they won at every stage, so there is nothing to compare them with");
        return true;
    }
    experiment->jobs->input_source = 1;
    return im_pipeline_add_sequence(pipeline, (im_placing){true, true}, experiment->jobs, err)
        && (!changed || add_rival(experiment, "winners", (im_placing){false, true}, err))
        && (!im_pipeline_may_spin(pipeline)
            || add_rival(experiment, "winners, not spinning", (im_placing){false, false}, err));
}

static void conclude_confirmation(im_experiment *experiment)
{
    im_pipeline *pipeline = experiment->context;
    size_t winner = im_pipeline_choose(experiment->group);
    for (size_t i = 0; winner == 0 && i < pipeline->manifest.count; i++) {
        im_pipeline_stage *stage = &pipeline->stages[i];
        stage->chosen = im_pipeline_is_wired(stage) ? stage->first : stage->chosen;
    }
    if (winner != 0 && winner != SIZE_MAX) {
        pipeline->spins = im_json_flag(experiment->group->cases[winner].details, "spinning");
    }
}

static const im_hooks confirmation_hooks = {.prepare = prepare_confirmation,
                                            .conclude = conclude_confirmation};

void im_pipeline_add_search(im_pipeline *pipeline, im_plan *plan)
{
    bool in_sequence = false;
    for (size_t i = 0; i < pipeline->manifest.count; i++) {
        im_pipeline_stage *stage = &pipeline->stages[pipeline->manifest.order[i]];
        if (stage->status == IM_STATUS_OK && json_array_size(stage->placements) > 1) {
            add_stage_search(stage, plan);
            in_sequence |= im_pipeline_is_wired(stage);
        }
    }
    if (in_sequence && !im_pipeline_broken_link(pipeline)) {
        im_experiment *experiment = add_search(plan, "end to end", &confirmation_hooks, pipeline);
        im_experiment_add_case(experiment, "first choices", KIND, NULL, &(im_case *){0});
    }
}
