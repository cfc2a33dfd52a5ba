#include "workload/capacity/batches.h"

#include "measure/supervisor/supervisor.h"
#include "present/phrases.h"
#include "workload/capacity/layouts.h"
#include "workload/model/workload.h"

enum {
    USUAL_LARGEST = 16,
    LARGEST = 4096,
    LONE_CALLS = 3,
};

static bool lists(const json_t *sizes, size_t size)
{
    bool found = false;
    for (size_t i = 0; i < json_array_size(sizes); i++) {
        found |= (size_t)json_integer_value(json_array_get(sizes, i)) == size;
    }
    return found;
}

/* Those that were given, in rising order; with `between`, also those that smaller batches take. */
static json_t *sizes_for(const json_t *given, bool between)
{
    size_t largest = given ? 0 : USUAL_LARGEST;
    for (size_t i = 0; i < json_array_size(given); i++) {
        largest = IM_MAX(largest, (size_t)json_integer_value(json_array_get(given, i)));
    }
    json_t *sizes = json_array();
    for (size_t size = 1, step = 1; size <= IM_MIN(largest, LARGEST); size++) {
        if (lists(given, size) || (between && size == step)) {
            json_array_append_new(sizes, json_integer((json_int_t)size));
        }
        step = size == step ? im_batch_size_after(step) : step;
    }
    return sizes;
}

/* NULL leaves the size to the model. */
static void set_sizes(im_spec *spec, json_t *sizes)
{
    json_object_del(spec->given, "batch_size");
    json_object_set_new(spec->values, "batch_size", sizes ? sizes : json_pack("[i]", 1));
    if (sizes) {
        json_object_set(spec->given, "batch_size", sizes);
    }
}

/* The threads are varied by each crew, and quality is `run`'s to measure. */
static bool derive_spec(const im_spec *spec, json_t *sizes, im_spec *derived, im_error *err)
{
    im_spec_free(derived);
    *derived = (im_spec){.command = spec->command,
                         .targets = json_deep_copy(spec->targets),
                         .values = json_deep_copy(spec->values),
                         .given = json_deep_copy(spec->given)};
    json_t *threads = json_array_get(json_object_get(spec->values, "threads"), 0);
    json_object_set_new(derived->values, "threads", json_pack("[O]", threads));
    im_json_set_text(derived->values, "quality", "none");
    set_sizes(derived, sizes);
    return im_model_workload.complete(derived, err);
}

static bool plan_models(const im_plan *outer, im_batches *b, im_error *err)
{
    im_plan_free(&b->plan);
    im_result_free(&b->result);
    b->result.details = json_object();
    b->plan = (im_plan){.result = &b->result, .method = outer->method, .limits = outer->limits};
    b->plan.method.gate = (im_gate){0};
    b->plan.limits.cores = im_alloc(outer->limits.core_count, sizeof(int));
    for (size_t i = 0; i < outer->limits.core_count; i++) {
        b->plan.limits.cores[i] = outer->limits.cores[i];
    }
    return im_model_workload.plan(&b->spec, &b->plan, err);
}

/* The batch size varies slowest in the sweep, so the points come round once for each. */
static void sort_into_ladders(im_batches *b)
{
    size_t sizes = json_array_size(json_object_get(b->spec.values, "batch_size"));
    b->count = b->plan.experiment_count / sizes;
    b->ladders = im_alloc(b->count, sizeof *b->ladders);
    for (size_t i = 0; i < b->plan.experiment_count; i++) {
        im_ladder *ladder = &b->ladders[i % b->count];
        ladder->sized[ladder->count++] = b->plan.experiments[i];
    }
}

static bool check_sizes(const json_t *given, im_error *err)
{
    json_t *sizes = sizes_for(given, true);
    bool ok = json_array_size(sizes) <= IM_MOST_BATCH_SHAPES;
    for (size_t i = 0; i < json_array_size(given); i++) {
        ok = ok && json_integer_value(json_array_get(given, i)) <= LARGEST;
    }
    json_decref(sizes);
    return ok
        || im_fail(err, "--batch-size: that is too many sizes, or one over %d; try 1-64x2",
                   LARGEST);
}

/* A batch of the user's own, which the ladder would replace. */
static bool shapes_a_batch(const im_spec *spec)
{
    const char *name = NULL;
    json_t *shapes = NULL;
    bool found = false;
    json_object_foreach (json_object_get(spec->given, "shape"), name, shapes) {
        for (size_t i = 0; i < json_array_size(shapes); i++) {
            found |= json_integer_value(json_array_get(json_array_get(shapes, i), 0)) > 1;
        }
    }
    return found;
}

/* Models that refuse batches of every size get those that were given, or else their own. A spec is
 * completed once if that can be, since it may read a pipe. */
bool im_batches_plan(const im_spec *spec, const im_plan *outer, im_batches *b, im_error *err)
{
    const json_t *given = json_object_get(spec->given, "batch_size");
    if (!check_sizes(given, err)) {
        return false;
    }
    im_error refusal = {0};
    bool completed = derive_spec(spec, sizes_for(given, true), &b->spec, &refusal);
    bool ok = completed && (given || !shapes_a_batch(spec)) && plan_models(outer, b, &refusal);
    if (!ok) {
        json_t *sizes = given ? sizes_for(given, false) : NULL;
        im_plan_free(&b->plan);
        if (completed) {
            set_sizes(&b->spec, sizes);
        }
        ok = (completed || derive_spec(spec, sizes, &b->spec, err)) && plan_models(outer, b, err);
    }
    if (ok) {
        sort_into_ladders(b);
    }
    return ok;
}

void im_batches_free(im_batches *batches)
{
    im_plan_free(&batches->plan);
    im_result_free(&batches->result);
    im_spec_free(&batches->spec);
    free(batches->ladders);
    *batches = (im_batches){0};
}

void im_ladder_prepare(im_batches *batches, const im_ladder *ladder, const im_limits *limits)
{
    batches->plan.limits.interrupted = limits->interrupted;
    im_method *method = &ladder->sized[0]->method;
    method->iterations = LONE_CALLS;
    method->repeats = 1;
    method->whole_passes = false;
    /* Warnings name other cases, and should not bring in the batch size. */
    const im_group *group = ladder->sized[0]->group;
    for (im_case *record = group->cases; record < group->cases + group->case_count; record++) {
        record->name[im_short_name_length(record, group)] = '\0';
    }
    im_run_experiment(ladder->sized[0], limits, NULL);
    for (size_t i = 1; i < ladder->count && !im_limits_interrupted(limits); i++) {
        im_experiment *experiment = ladder->sized[i];
        im_error err = {0};
        bool ok = experiment->hooks->prepare(experiment, &err);
        for (size_t j = 0; !ok && j < experiment->group->case_count; j++) {
            im_case_fail(&experiment->group->cases[j], IM_STATUS_FAILED, err.message);
        }
    }
}

static bool has_grown(const im_tensors *set, const im_tensors *first, const im_batch_job *batch,
                      size_t first_size)
{
    bool grown = false;
    for (size_t i = 0; i < IM_MIN(set->count, first->count); i++) {
        for (size_t axis = 0; axis < set->items[i].shape.rank; axis++) {
            grown |= set->items[i].shape.dims[axis] == (int64_t)batch->size
                  && first->items[i].shape.dims[axis] == (int64_t)first_size;
        }
    }
    return grown;
}

/* Lest a model that ignores the batch size be credited with requests that it never saw. */
static bool holds_batch(const im_batch_job *batch, const im_batch_job *first)
{
    bool holds = batch->size == 1;
    for (size_t i = 0; i < IM_MIN(batch->job->stage_count, first->job->stage_count); i++) {
        const im_input_sets *own = batch->job->stages[i].inputs;
        const im_input_sets *firsts = first->job->stages[i].inputs;
        holds |= own && own->count && firsts && firsts->count
              && has_grown(own->sets, firsts->sets, batch, first->size);
    }
    return holds;
}

static bool add_batch(const im_experiment *experiment, im_contender *c)
{
    const im_case *record = &experiment->group->cases[c->model];
    im_batch_job *batch = &c->batches[c->batch_count];
    *batch = (im_batch_job){(size_t)im_json_int(record->params, "batch_size", 1),
                            &experiment->jobs[c->model]};
    if (record->status != IM_STATUS_OK) {
        return im_fail(&c->error, "%s", record->error);
    }
    if (!holds_batch(batch, c->batches)) {
        return im_fail(&c->error, "its inputs hold no batch of %zu; leave out --batch-size",
                       batch->size);
    }
    c->batch_count++;
    return true;
}

void im_ladder_equip(const im_ladder *ladder, im_contender *c)
{
    const im_case *alone = &ladder->sized[0]->group->cases[c->model];
    for (size_t i = 0; i < ladder->count && add_batch(ladder->sized[i], c); i++) {
    }
    size_t largest = c->batch_count ? c->batches[c->batch_count - 1].size : 0;
    while (!c->batches_given && c->batch_size_count > 1
           && c->batch_sizes[c->batch_size_count - 1] > largest) {
        c->batch_size_count--;
    }
    if (c->batch_sizes[c->batch_size_count - 1] > largest) {
        c->status = alone->status == IM_STATUS_OK ? IM_STATUS_FAILED : alone->status;
    } else {
        c->warm_ns = (double)alone->repeats->warmup_calls * alone->summary.p50_ns;
    }
}
