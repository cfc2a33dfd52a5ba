#include "workload/kernel/group.h"

#include "base/str.h"
#include "base/units.h"
#include "host/capacity.h"
#include "host/clock.h"
#include "host/confinement.h"
#include "host/system.h"
#include "stats/summary.h"
#include "workload/kernel/checks.h"
#include "workload/kernel/score.h"

#include <math.h>

enum {
    SAMPLES = 5,
    /* From here on a call is a sample by itself, and a process's first call is warm-up enough. */
    LARGE_BYTES = 256 << 20,
    SMALL_WARMUP_CALLS = 2,
    KEPT_EXCESSES = 32,
};

static const double SMALL_BUDGET_NS = 1e9;

typedef struct {
    double excess_ns[KEPT_EXCESSES]; /* of the outside clock over a baseline's latest calls */
    size_t calls;
    size_t repeat; /* in which it was last called */
} case_state;

typedef struct {
    im_grading *grading;
    im_layout layout;
    im_work work;
    im_arena arena;
    case_state *cases;
    bool may_read;
    int64_t counted_ns;
} kernel_group;

static bool set_up(kernel_group *k, im_group *group, im_error *err)
{
    im_grading *g = k->grading;
    const im_layout room = im_arena_room(&g->problem, &k->layout);
    size_t cores = im_system_usable_cores("", 0);
    return im_grading_build(g, err) && im_arena_open(&room, cores, &k->arena, err)
        && (!g->problem.reference || im_arena_add_reference(&k->arena, g, err))
        && im_check_problem(g, &k->arena, &k->layout, group, err);
}

static bool prepare(im_experiment *experiment, im_error *err)
{
    kernel_group *k = experiment->context;
    im_grading *g = k->grading;
    bool ok = set_up(k, experiment->group, err);
    for (size_t i = 0; i < g->program_count; i++) {
        im_program *program = &g->programs[i];
        im_job *job = &experiment->jobs[i];
        program->unjudged |= !ok;
        job->limits = program->role == IM_ROLE_SUBMISSION ? &g->limits : NULL;
        if (ok
            && !im_program_job(program, &g->tools, k->arena.inputs.descriptor,
                               k->arena.outputs.descriptor, job, err)) {
            im_case_fail(&experiment->group->cases[i],
                         program->error ? program->status : IM_STATUS_FAILED, err->message);
        }
    }
    return ok;
}

static im_attempt attempt_for(kernel_group *k, size_t index, im_worker *worker)
{
    return (im_attempt){&k->grading->problem,         &k->arena, &k->layout,
                        &k->grading->programs[index], worker,    .may_read = k->may_read};
}

/* Once, when a submission's first call has passed. */
static bool check(im_experiment *experiment, size_t index, im_worker *worker, im_error *err)
{
    (void)worker;
    kernel_group *k = experiment->context;
    im_case *record = &experiment->group->cases[index];
    return k->grading->programs[index].role != IM_ROLE_SUBMISSION || record->repeat_count > 1
        || im_check_other_sizes(k->grading, attempt_for(k, index, NULL), &experiment->jobs[index],
                                record, err);
}

static double median_excess_ns(const kernel_group *k, size_t baseline)
{
    const case_state *state = baseline == IM_NO_PROGRAM ? NULL : &k->cases[baseline];
    return state && state->calls
             ? im_stats_median(state->excess_ns, IM_MIN(state->calls, KEPT_EXCESSES))
             : 0;
}

static double usual_excess_ns(const kernel_group *k, const im_program *submission)
{
    return fmax(median_excess_ns(k, submission->naive), median_excess_ns(k, submission->library));
}

/* Makes the call again until its time is confirmed, replaced or found to be false. */
static bool confirm_time(kernel_group *k, im_case *record, im_attempt *attempt, im_error *err)
{
    im_claim_record claim = {0};
    im_claim_status status = IM_CLAIM_DOUBTFUL;
    double usual_ns = usual_excess_ns(k, attempt->program);
    while ((status = im_outside_judge(&claim, attempt->reading, usual_ns)) == IM_CLAIM_DOUBTFUL) {
        /* Ever longer, so that one spell of noise does not cover all the attempts. */
        im_clock_sleep_until(im_clock_ns() + (claim.unexplained ? 500000LL << claim.attempts : 0));
        if (!im_referee_call(attempt, err)) {
            return false;
        }
    }
    if (status == IM_CLAIM_REPLACED) {
        im_case_warn(record, "unconfirmed_time",
                     "the clock outside its process did not confirm some of its times, and "
                     "counts in their place; close other programs");
    }
    k->counted_ns = (int64_t)claim.counted_ns;
    attempt->timings.elapsed_ns = &k->counted_ns;
    attempt->blame = IM_BLAME_RULE;
    return status != IM_CLAIM_FALSE
        || im_fail(err,
                   "the timer in its process has been tampered with: it claims %s for a call that "
                   "took %s by the clock outside",
                   im_units_time(attempt->reading.claimed_ns).text,
                   im_units_time(attempt->reading.outside_ns).text);
}

static bool call(im_experiment *experiment, size_t index, im_worker *worker, const im_calls *calls,
                 im_timings *timings, im_error *err)
{
    (void)calls; /* always one: the method has single_calls */
    kernel_group *k = experiment->context;
    im_case *record = &experiment->group->cases[index];
    case_state *state = &k->cases[index];
    im_program *program = &k->grading->programs[index];
    bool trusted = program->role != IM_ROLE_SUBMISSION;
    bool first = state->repeat != record->repeat_count;
    state->repeat = record->repeat_count;
    program->loaded = true;
    /* Asked of a baseline, since a submission could make the answer no. */
    k->may_read |= trusted && first && im_confinement_may_read(im_worker_pid(worker));

    im_attempt attempt = attempt_for(k, index, worker);
    bool ok = im_referee_call(&attempt, err)
           && (trusted || first || program->interpreted || confirm_time(k, record, &attempt, err));
    if (ok && trusted) {
        state->excess_ns[state->calls++ % KEPT_EXCESSES] =
            attempt.reading.outside_ns - attempt.reading.claimed_ns;
    }
    *timings = attempt.timings;
    if (!ok && !im_limits_interrupted(&k->grading->limits)) {
        im_referee_record_failure(&attempt, record, err);
    }
    return ok;
}

static bool is_moot(const im_experiment *experiment)
{
    const im_grading *g = ((const kernel_group *)experiment->context)->grading;
    bool moot = true;
    for (size_t i = 0; i < g->program_count; i++) {
        moot &= g->programs[i].role != IM_ROLE_SUBMISSION || g->programs[i].interpreted
             || experiment->group->cases[i].status != IM_STATUS_OK;
    }
    return moot;
}

static void conclude(im_experiment *experiment)
{
    kernel_group *k = experiment->context;
    im_grading *g = k->grading;
    im_arena_close(&k->arena);
    for (size_t i = 0; i < g->program_count; i++) {
        im_case *record = &experiment->group->cases[i];
        if (g->programs[i].role != IM_ROLE_SUBMISSION || record->status != IM_STATUS_OK) {
            continue;
        }
        double time_ns = record->summary.p50_ns;
        double allowance_ns = im_outside_allowance_ns(time_ns, usual_excess_ns(k, &g->programs[i]));
        if (!g->programs[i].interpreted && allowance_ns > time_ns / 4) {
            im_case_warn(record, "short_call",
                         "the clock outside its process confirms its %s only to within %s; grade "
                         "an untrusted kernel at a larger --size",
                         im_units_time(time_ns).text, im_units_time(allowance_ns).text);
        }
    }
    im_score_group(g, experiment->group, k->work);
}

static void release(im_experiment *experiment)
{
    kernel_group *k = experiment->context;
    im_arena_close(&k->arena);
    im_score_run(k->grading);
    free(k->cases);
    free(k);
}

static const im_hooks hooks = {.prepare = prepare,
                               .check = check,
                               .call = call,
                               .is_moot = is_moot,
                               .conclude = conclude,
                               .release = release};

static bool check_memory(const im_grading *g, const im_layout *layout, im_error *err)
{
    const im_layout room = im_arena_room(&g->problem, layout);
    double shared = (double)room.input_bytes + (double)room.output_bytes;
    double result = (double)room.output_bytes;
    double total = shared + (g->problem.reference ? result : 0);
    size_t allocating = 0;
    for (size_t i = 0; i < g->program_count; i++) {
        allocating += g->programs[i].language == IM_LANGUAGE_PYTHON;
    }
    /* If memory is short, Python results are held by two timed workers and one that checks. */
    total +=
        result * (double)(IM_MIN(allocating, 3) + (g->reference.language == IM_LANGUAGE_PYTHON));
    double free_bytes = (double)im_capacity_free_bytes("");
    if (total > free_bytes) {
        return im_fail(err, "it needs %s of memory and %s is free; use a smaller --size",
                       im_units_bytes(total).text, im_units_bytes(free_bytes).text);
    }
    return shared <= (double)g->limits.max_bytes
        || im_fail(err,
                   "its tensors take %s of memory and a submission may use %s; use a smaller "
                   "--size, or raise --max-memory",
                   im_units_bytes(shared).text, im_units_bytes((double)g->limits.max_bytes).text);
}

static void choose_counts(const im_spec *spec, const im_layout *layout, im_method *method)
{
    bool large = layout->input_bytes + layout->output_bytes >= LARGE_BYTES;
    bool adaptive = im_spec_given(spec, "precision");
    method->single_calls = true;
    if (!method->warmup_given) {
        method->warmup_given = true;
        method->warmup_calls = large ? 0 : SMALL_WARMUP_CALLS;
    }
    if (!method->repeats && !adaptive) {
        method->repeats = SAMPLES;
    }
    if (!method->iterations && method->budget_ns == 0 && !adaptive) {
        method->iterations = large;
        method->budget_ns = large ? 0 : SMALL_BUDGET_NS;
    }
}

static void add_cases(im_experiment *experiment, const im_grading *g, const char *label)
{
    for (size_t i = 0; i < g->program_count; i++) {
        const im_program *program = &g->programs[i];
        char *name = im_str_format("%s%s%s", program->name, *label ? " " : "", label);
        json_t *params = im_program_params(program, &g->tools);
        im_case *record = NULL;
        json_object_set(params, "size", json_object_get(experiment->group->details, "size"));
        im_experiment_add_case(experiment, name, "kernel", params, &record);
        im_case_identify(record, experiment->group, program->name, program->name, NULL);
        json_decref(params);
        free(name);
    }
}

bool im_kernel_add_group(const im_spec *spec, im_grading *grading, const im_shape *size,
                         bool labelled, im_error *err)
{
    kernel_group k = {.grading = grading};
    char *text = im_size_text(size);
    char *label = im_str_format("size=%s", text);
    bool ok = (im_problem_layout(&grading->problem, size, &k.layout, &k.work, err)
               && check_memory(grading, &k.layout, err))
           || im_error_context(err, "size %s", text);
    if (ok) {
        k.cases = im_alloc(grading->program_count, sizeof *k.cases);
        im_experiment *experiment = im_plan_add_experiment(grading->plan, labelled ? label : "",
                                                           &hooks, im_memdup(&k, sizeof k));
        json_object_set_new(experiment->group->details, "size",
                            size->rank == 1 ? json_integer(size->dims[0]) : json_string(text));
        if (labelled) {
            im_axes_add(&experiment->group->axes, "size",
                        json_object_get(experiment->group->details, "size"));
        }
        choose_counts(spec, &k.layout, &experiment->method);
        add_cases(experiment, grading, experiment->group->label);
    }
    free(label);
    free(text);
    return ok;
}
