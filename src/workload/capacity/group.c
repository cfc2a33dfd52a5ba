#include "workload/capacity/group.h"

#include "analysis/figures.h"
#include "base/str.h"
#include "host/clock.h"
#include "host/neighbours.h"
#include "workload/capacity/contenders.h"
#include "workload/capacity/metrics.h"
#include "workload/capacity/rate.h"
#include "workload/capacity/search.h"

#include <math.h>

/* The usual budgets are so much for each case, and as much again for the group. */
static const double SEARCH_NS = 22.5e9;
static const double THROUGHPUT_NS = 7.5e9;
static const double RATE_NS = 5e9;
/* Other programs' share of the cores. */
static const double NOTABLE_LOAD = 0.1;

typedef struct {
    im_serving *serving;
    const im_ladder *ladder;
    im_study study;
    bool prepared;
    size_t users; /* experiments that have not been released */
} point;

static double rate_of(const im_group *group)
{
    return im_json_number(json_object_get(group->details, "params"), "rate", 0);
}

static const im_case *alone(const point *p, size_t index)
{
    return &p->ladder->sized[0]->group->cases[p->study.contenders[index].model];
}

static void prepare_once(point *p, const im_limits *limits)
{
    if (!p->prepared) {
        p->prepared = true;
        im_study_tell(&p->study, "loading");
        im_ladder_prepare(&p->serving->batches, p->ladder, limits);
        for (size_t i = 0; i < p->study.count; i++) {
            im_ladder_equip(p->ladder, &p->study.contenders[i]);
        }
    }
}

/* All that one caller's run says of the model and its inputs, but none of its figures. */
static void describe(const im_case *model, im_case *record)
{
    json_object_update(record->details, model->details);
    for (size_t i = 0; i < model->figure_count; i++) {
        if (model->figures[i].metric->alias) {
            json_object_del(record->details, model->figures[i].metric->alias);
        }
    }
    json_array_extend(record->warnings, model->warnings);
    record->input_set_count = model->input_set_count;
}

static void measure(im_experiment *experiment, const im_limits *limits, const im_progress *progress)
{
    point *p = experiment->context;
    im_study *study = &p->study;
    im_group *group = study->group = experiment->group;
    double rate = rate_of(group);
    double usual_ns = rate > 0 ? RATE_NS : study->goal.count ? SEARCH_NS : THROUGHPUT_NS;
    double neighbours_ns = im_neighbours_cpu_ns();
    study->limits = limits;
    study->progress = progress;
    study->budget_ns = study->method->budget_ns > 0 ? study->method->budget_ns
                                                    : usual_ns * (double)(study->count + 1);
    study->start_ns = im_clock_ns();
    prepare_once(p, limits);
    for (size_t i = 0; i < study->count; i++) {
        describe(alone(p, i), &group->cases[i]);
        study->contenders[i].served_per_second = NAN;
    }
    if (rate > 0) {
        im_measure_rate(study, rate);
    } else {
        im_search_capacity(study);
    }
    group->elapsed_ns = (double)(im_clock_ns() - study->start_ns);
    group->stopped_by = im_str_copy(im_limits_interrupted(limits) ? "interrupt"
                                    : !im_group_reference(group)  ? "failure"
                                    : study->method->iterations   ? "counts"
                                                                  : "budget");
    double other_load = im_neighbours_load(neighbours_ns, group->elapsed_ns);
    for (size_t i = 0; i < study->count; i++) {
        group->cases[i].other_load = other_load;
    }
}

static void revise_warnings(const im_contender *c, im_case *record)
{
    /* Queues spread response times by their nature, and no wait for a core is left out of them. */
    static const char *const beside_the_point[] = {"noise", "drift", "two_modes",
                                                   "figures_disagree", "crowded"};
    for (size_t i = 0; i < IM_COUNT(beside_the_point); i++) {
        im_case_drop_warning(record, beside_the_point[i]);
    }
    if (record->other_load > NOTABLE_LOAD && c->status == IM_STATUS_OK) {
        im_case_warn(record, "busy_machine",
                     "other programs kept %.0f%% of the cores busy, so this is what was left of "
                     "the machine; close them",
                     100 * record->other_load);
    }
}

static void give_figures(const im_contender *c, bool searched, im_case *record)
{
    if (searched) {
        im_figure_give(record, &im_capacity_per_second, c->capacity.ratio, c->capacity.low,
                       c->capacity.high);
    }
    im_figure_give(record, &im_served_per_second, c->served_per_second, NAN, NAN);
    /* Flat out, no request has a due time to count from. */
    if (record->stage_count) {
        im_figure_derive(record, &im_response_mean_ms, 1e-3);
        im_figure_derive(record, &im_response_p99_ms, 1e-3);
    }
}

/* The most capacity, or at a given rate the lowest p99. */
static void name_best(im_group *group, bool searched, im_result *result)
{
    const im_case *best = NULL;
    double most = -INFINITY;
    for (const im_case *record = group->cases; record < group->cases + group->case_count;
         record++) {
        double merit = searched ? im_case_value(record, im_capacity_per_second.key)
                                : -im_case_value(record, im_response_p99_ms.key);
        best = merit > most ? record : best;
        most = fmax(most, merit);
    }
    im_json_set_text(group->details, "best", best ? best->name : NULL);
    if (!json_object_get(result->details, "best")) {
        json_object_set(result->details, "best", json_object_get(group->details, "best"));
    }
}

static void conclude(im_experiment *experiment)
{
    const point *p = experiment->context;
    im_group *group = experiment->group;
    const im_case *reference = im_group_reference(group);
    bool searched = rate_of(group) == 0;
    bool same_reference = reference
                       && alone(p, (size_t)(reference - group->cases))
                              == im_group_reference(p->ladder->sized[0]->group);
    for (size_t i = 0; i < group->case_count; i++) {
        revise_warnings(&p->study.contenders[i], &group->cases[i]);
        give_figures(&p->study.contenders[i], searched, &group->cases[i]);
        group->cases[i].outputs = same_reference ? alone(p, i)->outputs : (im_agreement){0};
    }
    name_best(group, searched, p->serving->result);
}

static void let_go(point *p)
{
    if (--p->users) {
        return;
    }
    for (size_t i = 0; i < p->study.count; i++) {
        im_contender_free(&p->study.contenders[i]);
    }
    for (size_t i = 0; i < p->ladder->count; i++) {
        im_experiment_release(p->ladder->sized[i]);
    }
    free(p->study.contenders);
    free(p);
}

static void release(im_experiment *experiment)
{
    let_go(experiment->context);
}

static const im_hooks hooks = {.measure = measure, .conclude = conclude, .release = release};

static void describe_load(const im_spec *spec, const im_goal *goal, im_group *group)
{
    json_object_set(group->details, "arrivals", json_object_get(spec->values, "arrivals"));
    json_t *limits = im_json_child_array(group->details, "limits");
    for (size_t i = 0; i < goal->count; i++) {
        json_array_append_new(limits, json_pack("{ss sf}", "figure",
                                                im_statistics[goal->bounds[i].statistic].key, "ms",
                                                goal->bounds[i].ns / 1e6));
    }
}

/* A rate of 0 is the search. */
static void add_group(const im_spec *spec, point *p, const json_t *points, double rate,
                      im_plan *plan)
{
    const im_group *models = p->ladder->sized[0]->group;
    json_t *axes = im_axes_to_json(&models->axes);
    json_t *params = json_deep_copy(json_object_get(models->details, "params"));
    json_object_del(axes, "batch_size");
    json_object_del(params, "batch_size");
    if (rate > 0) {
        json_object_set_new(axes, "rate", im_json_from_exact(rate));
        json_object_set_new(params, "rate", im_json_from_exact(rate));
    }
    im_axes own = {0};
    im_buffer label = {0};
    im_axes_add_all(&own, axes);
    im_axes_describe(&own, NULL, &label);
    im_experiment *experiment =
        im_plan_add_experiment(plan, im_buffer_text(&label) + (label.size > 0), &hooks, p);
    im_group *group = experiment->group;
    p->users++;
    group->axes = own;
    group->threshold = plan->method.threshold;
    group->precision = plan->method.precision;
    group->level = 0.95;
    group->by_median = true;
    json_object_set_new(group->details, "params", params);
    describe_load(spec, &p->study.goal, group);
    for (size_t i = 0; i < p->study.count; i++) {
        im_contender_add_case(alone(p, i), models, json_array_get(points, i), experiment);
    }
    im_buffer_free(&label);
    json_decref(axes);
}

bool im_serving_add_groups(const im_spec *spec, im_serving *serving, const im_ladder *ladder,
                           im_plan *plan, im_error *err)
{
    point *p = im_alloc(1, sizeof *p);
    *p = (point){serving, ladder, .users = 1};
    p->study = (im_study){.arrivals = &serving->arrivals,
                          .goal = im_goal_of(&plan->method.gate),
                          .batch_wait_ns = (int64_t)im_json_number(spec->values, "batch_wait", 0),
                          .method = &plan->method,
                          .cores = &serving->cores};
    json_t *points = im_contenders_make(spec, ladder, &p->study, err);
    bool ok = points != NULL;
    if (ok && (p->study.goal.count || !serving->rate_count)) {
        add_group(spec, p, points, 0, plan);
    }
    for (size_t i = 0; ok && i < serving->rate_count; i++) {
        add_group(spec, p, points, serving->rates[i], plan);
    }
    json_decref(points);
    let_go(p);
    return ok;
}
