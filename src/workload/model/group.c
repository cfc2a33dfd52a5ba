#include "workload/model/group.h"

#include "analysis/figures.h"
#include "base/str.h"
#include "inputs/explain.h"
#include "inputs/search.h"
#include "workload/model/denormals.h"
#include "workload/model/feeding.h"
#include "workload/model/lateness.h"
#include "workload/model/quality/quality.h"
#include "workload/model/saving.h"
#include "workload/model/search.h"
#include "workload/model/sharing.h"
#include "workload/model/speech/synthesis.h"

typedef struct {
    const im_limits *limits;
    json_t *point;
    im_feeding *feedings; /* one for each model */
    size_t count;
    size_t *owners;    /* for each case, its model */
    size_t case_count; /* those of models that were refused follow, and have no owner */
    bool lent_back;
    bool concluded;
} model_group;

static im_feeding *feeding_of(const im_experiment *experiment, size_t index)
{
    const model_group *g = experiment->context;
    return &g->feedings[g->owners[index]];
}

static void publish_inputs(im_experiment *experiment)
{
    const model_group *g = experiment->context;
    for (size_t i = 0; i < g->case_count; i++) {
        const im_feeding *feeding = feeding_of(experiment, i);
        experiment->jobs[i].input_source = feeding->input_source;
        json_object_set(experiment->group->cases[i].details, "inputs", feeding->description);
    }
}

/* Models that get the same tensors share a folder. */
static bool save_inputs(const im_experiment *experiment, im_error *err)
{
    const model_group *g = experiment->context;
    bool same = true;
    for (size_t i = 1; i < g->count; i++) {
        same = same && g->feedings[i].input_source == g->feedings[0].input_source
            && json_equal(g->feedings[i].description, g->feedings[0].description);
    }
    bool ok = true;
    for (size_t i = 0; ok && i < g->case_count; i++) {
        const im_feeding *feeding = feeding_of(experiment, i);
        if (i == 0 || (!same && g->owners[i] != g->owners[i - 1])) {
            ok = im_saving_write(feeding, &experiment->jobs[i], g->limits, experiment->group->label,
                                 same ? "" : feeding->model->name, err);
        }
    }
    return ok;
}

static bool prepare(im_experiment *experiment, im_error *err)
{
    model_group *g = experiment->context;
    bool ok = im_feedings_make(g->feedings, g->count, err);
    publish_inputs(experiment);
    return ok && save_inputs(experiment, err);
}

/* After one model's inputs have changed, those that had the same follow if they still can. */
static bool lend_again(model_group *g, const im_feeding *lender, size_t input_source, im_error *err)
{
    bool ok = true;
    for (size_t i = 0; ok && i < g->count; i++) {
        im_feeding *other = &g->feedings[i];
        if (other != lender && other->input_source == input_source) {
            other->input_source = i + 1;
            ok = im_sharing_fits(lender, other) ? im_sharing_lend(lender, other, err)
                                                : im_feeding_make(other, err);
        }
    }
    return ok;
}

/* Inputs that suit the stricter model are likely to suit those that it first borrowed from. It is
 * tried once, so that two models do not go on overruling each other. */
static bool lend_back(model_group *g, const im_feeding *lender, size_t input_source, im_error *err)
{
    bool wanted = !g->lent_back && im_sharing_fits(lender, &g->feedings[input_source - 1]);
    g->lent_back = true;
    return !wanted || lend_again(g, lender, input_source, err);
}

static bool recover(im_experiment *experiment, size_t index, im_error *err)
{
    model_group *g = experiment->context;
    im_feeding *feeding = feeding_of(experiment, index);
    size_t own_source = g->owners[index] + 1;
    const im_job *job = &experiment->jobs[index];
    const im_error cause = *err;
    bool alone = job->stage_count == 1;
    bool ok = false;
    if (feeding->input_source != own_source) {
        /* Borrowed inputs can fit its signature and not its tables. */
        size_t borrowed = feeding->input_source;
        feeding->input_source = own_source;
        ok = feeding->signature && im_feeding_make(feeding, err)
          && (!alone || im_feeding_search(feeding, job, g->limits, false, err))
          && lend_back(g, feeding, borrowed, err);
    } else if (alone) {
        ok = im_feeding_search(feeding, job, g->limits, true, err)
          && lend_again(g, feeding, own_source, err);
    }
    if (!ok && feeding->feed && feeding->feed->explain) {
        *err = cause;
        feeding->feed->explain(feeding, err);
    }
    publish_inputs(experiment);
    return ok && save_inputs(experiment, err);
}

/* Inputs that were found by trial run, but need not be the ones that the model is meant for. */
static void warn_of_search(im_case *record, const im_inputs *choice)
{
    json_t *words = im_inputs_searched(choice) ? im_inputs_flags(choice) : NULL;
    im_buffer flags = {0};
    for (size_t i = 0; i < json_array_size(words); i++) {
        im_buffer_separate(&flags, " ");
        im_str_add_shell_word(&flags, json_string_value(json_array_get(words, i)));
    }
    if (words) {
        im_case_warn(record, "inputs_searched",
                     "the first choice of inputs failed, and these were found by trial; "
                     "if they are not typical, change them%s%s",
                     flags.size ? ": " : " with --input", im_buffer_text(&flags));
    }
    im_buffer_free(&flags);
    json_decref(words);
}

static void conclude(im_experiment *experiment)
{
    model_group *g = experiment->context;
    const im_feeding *checked = NULL;
    g->concluded = true;
    for (size_t i = 0; i < g->case_count; i++) {
        im_case *record = &experiment->group->cases[i];
        const im_feeding *feeding = feeding_of(experiment, i);
        const im_feeding *maker = &g->feedings[feeding->input_source - 1];
        im_figure_derive(record, &im_examples_per_second,
                         (double)im_inputs_batch_size(maker->choice));
        im_lateness_conclude(record);
        warn_of_search(record, maker->choice);
        if (feeding->feed && feeding->feed->conclude) {
            feeding->feed->conclude(feeding, record);
        }
        im_synthesis_conclude(feeding, &experiment->jobs[i], record);
        if (record->status == IM_STATUS_OK && feeding != checked) {
            im_model_check_denormals(feeding->model, record, &experiment->jobs[i], g->limits);
            checked = feeding;
        }
    }
}

static im_variants variants_of(const model_group *g)
{
    return (im_variants){g->feedings, g->count, g->owners, g->case_count};
}

void im_model_examine_outputs(im_experiment *experiment, const im_limits *limits,
                              const im_progress *progress)
{
    const model_group *g = experiment->context;
    const im_variants variants = variants_of(g);
    (void)limits;
    if (g->concluded) {
        im_quality_examine(experiment, &variants, progress);
    }
}

static void release(im_experiment *experiment)
{
    model_group *g = experiment->context;
    for (size_t i = 0; i < g->count; i++) {
        im_feeding_free(&g->feedings[i]);
    }
    json_decref(g->point);
    free(g->feedings);
    free(g->owners);
    free(g);
}

static const im_hooks hooks = {
    .prepare = prepare, .recover = recover, .conclude = conclude, .release = release};

static bool add_case(im_experiment *experiment, size_t owner, const json_t *setting, im_error *err)
{
    model_group *g = experiment->context;
    im_feeding *feeding = &g->feedings[owner];
    im_case *record = NULL;
    im_job *job = im_models_add_case(feeding->model, setting, "model", experiment, &record);
    json_object_update(record->params, g->point);
    *IM_PUSH(g->owners, g->case_count) = owner;
    return feeding->feed && feeding->feed->build
             ? feeding->feed->build(feeding, record->params, job, err)
             : im_feeding_add_model(feeding, record->params, NULL, job, err);
}

static bool check_request_used(const model_group *g, im_error *err)
{
    const im_inputs **choices = im_alloc(g->count, sizeof(im_inputs *));
    for (size_t i = 0; i < g->count; i++) {
        choices[i] = g->feedings[i].choice;
    }
    bool ok = im_inputs_check_used(choices, g->count, err);
    free(choices);
    return ok;
}

bool im_model_add_group(const im_spec *spec, const im_models *models, json_t *point, im_plan *plan,
                        im_error *err)
{
    model_group *g = im_alloc(1, sizeof *g);
    *g = (model_group){.limits = &plan->limits,
                       .point = json_incref(json_object_get(point, "params")),
                       .feedings = im_alloc(models->count, sizeof *g->feedings),
                       .count = models->count};
    im_experiment *experiment =
        im_plan_add_experiment(plan, im_json_text(point, "label", ""), &hooks, g);
    json_object_set(experiment->group->details, "params", g->point);
    im_axes_add_all(&experiment->group->axes, json_object_get(point, "axes"));
    bool ok = true;
    for (size_t i = 0; ok && i < models->count; i++) {
        g->feedings[i] = (im_feeding){.spec = spec,
                                      .model = &models->models[i],
                                      .point = g->point,
                                      .method = &experiment->method,
                                      .limits = &plan->limits};
        ok = im_feeding_choose(&g->feedings[i], &plan->limits, models->count > 1, err);
        for (size_t j = 0; ok && j < json_array_size(models->settings[i]); j++) {
            ok = add_case(experiment, i, json_array_get(models->settings[i], j), err);
        }
    }
    im_models_add_refused(models, "model", experiment);
    const im_variants variants = variants_of(g);
    return ok && check_request_used(g, err) && im_quality_check(&variants, err);
}
