#include "measure/supervisor/measure.h"

#include "base/str.h"
#include "host/capacity.h"
#include "host/clock.h"
#include "host/neighbours.h"
#include "measure/supervisor/outputs.h"
#include "measure/supervisor/rounds.h"
#include "measure/supervisor/sizing.h"
#include "measure/supervisor/warmup.h"

#include <math.h>

/* Other programs that use no more than this are within the error of counting them. */
static const double QUIET_CORES = 0.1;

enum {
    /* Beyond this, the slices of one round lie too far apart to share the machine's mood. */
    MOST_WORKERS = 16,
    /* A long pass over the input sets is cut into this many repeats at most. */
    MOST_PARTS = 10,
};

typedef struct {
    im_experiment *experiment;
    const im_limits *limits;
    const im_progress *progress;
    im_runner *runners;
    size_t count;
    im_effort effort;
    im_expected expected;
    im_rotation rotation;
    size_t repeats;
    int64_t start_ns;
    double neighbours_ns; /* at the start */
    double share_done;
    uint64_t largest_peak;
    size_t pass_parts; /* for whole passes: how many repeats make one */
    size_t pass_calls;
    bool restart;
} measurement;

static void tell(const measurement *m, const char *doing)
{
    if (m->progress) {
        m->progress->update(m->progress->context, m->experiment->group, m->share_done, doing);
    }
}

static bool check(measurement *m, im_runner *runner)
{
    const im_hooks *hooks = m->experiment->hooks;
    im_error err = {0};
    if (hooks && hooks->check) {
        return hooks->check(m->experiment, runner->index, runner->worker, &err)
            || im_runner_fail(runner, &err);
    }
    return m->repeats > 0 || im_outputs_check(runner, &m->expected);
}

static bool bring_up(measurement *m, im_runner *runner)
{
    uint64_t free_before = im_capacity_free_bytes("");
    bool ok = im_runner_open(runner) && check(m, runner) && im_warm_up(runner);
    m->restart |= runner->wants_restart;
    if (ok) {
        uint64_t free_after = im_capacity_free_bytes("");
        uint64_t taken = free_before > free_after ? free_before - free_after : 0;
        m->largest_peak =
            IM_MAX(m->largest_peak, IM_MAX(taken, runner->record->repeats->peak_bytes));
        if (m->repeats == 0) {
            runner->record->calls_per_sample = im_calls_per_sample(runner);
        }
    }
    return ok;
}

/* A wave always takes the reference and one more. */
static bool has_room(const measurement *m, size_t workers)
{
    return workers < 2
        || (workers < MOST_WORKERS && im_capacity_free_bytes("") > m->largest_peak / 2 * 3);
}

/* For whole passes, a repeat is either several passes or one of a few equal parts of a pass. */
static size_t whole_pass_calls(measurement *m, im_runner **wave, size_t size, double duration_ns)
{
    size_t steps = m->experiment->method.episode_steps;
    size_t sets = steps ? steps : wave[0]->record->input_set_count;
    if (!m->pass_parts) {
        double round_ns = 0;
        for (size_t i = 0; i < size; i++) {
            round_ns += fmax(wave[i]->call_ns, m->experiment->method.interval_ns);
            /* An episode's first step may take most of its time. */
            round_ns += steps ? im_runner_repeat(wave[i])->whole.first_call_ns / (double)steps : 0;
        }
        size_t iterations = m->experiment->method.iterations;
        size_t calls = iterations ? iterations : (size_t)fmax(1, fmin(duration_ns / round_ns, 2e4));
        m->pass_parts = m->effort.repeats || steps || m->experiment->method.unbroken_passes
                          ? 1
                          : IM_MAX(1, IM_MIN(sets / calls, MOST_PARTS));
        m->pass_calls = m->pass_parts > 1 ? sets : (calls + sets - 1) / sets * sets;
    }
    size_t part = m->repeats % m->pass_parts;
    m->rotation.next_set = m->pass_calls * part / m->pass_parts;
    return m->pass_calls * (part + 1) / m->pass_parts - m->rotation.next_set;
}

static void run_wave(measurement *m, im_runner **wave, size_t size, double setup_ns)
{
    double duration_ns = im_repeat_ns(m->experiment, m->effort, setup_ns);
    size_t calls = m->experiment->method.whole_passes ? whole_pass_calls(m, wave, size, duration_ns)
                                                      : m->experiment->method.iterations;
    tell(m, "measuring");
    im_run_rounds(wave, size, calls, duration_ns, &m->rotation);
}

/* Which process starts first decides where it lies in memory, so the order changes with each
 * repeat. The first goes as given, since its first case sets the expected outputs; and in case the
 * group takes several waves, the reference is always one of the first two. */
static size_t *starting_order(measurement *m)
{
    const im_case *reference = im_group_reference(m->experiment->group);
    size_t *order = im_alloc(m->count, sizeof *order);
    for (size_t i = 0; i < m->count; i++) {
        order[i] = i;
    }
    size_t first = (size_t)(reference - m->experiment->group->cases);
    if (m->repeats > 0 && first + 1 < m->count) {
        im_random_shuffle(&m->rotation.random, order + first + 1, m->count - first - 1);
        if (m->repeats % 2) {
            order[first] = order[first + 1];
            order[first + 1] = first;
        }
    }
    return order;
}

static void retire(const measurement *m, im_runner *runner)
{
    const im_hooks *hooks = m->experiment->hooks;
    im_error err = {0};
    if (runner->worker && hooks && hooks->finish && !im_limits_interrupted(m->limits)
        && !hooks->finish(m->experiment, runner->index, runner->worker, &err)) {
        im_runner_fail(runner, &err);
    }
    im_runner_close(runner);
}

/* Closes all but the reference, and returns how many are left. */
static size_t end_wave(const measurement *m, im_runner **wave, size_t size)
{
    size_t kept = 0;
    for (size_t i = 0; i < size; i++) {
        if (wave[i]->worker && wave[i]->record == im_group_reference(m->experiment->group)) {
            wave[kept++] = wave[i];
        } else {
            retire(m, wave[i]);
        }
    }
    return kept;
}

static bool should_go_on(const measurement *m)
{
    return !m->restart && !im_limits_interrupted(m->limits)
        && im_group_reference(m->experiment->group);
}

static void run_repeat(measurement *m)
{
    size_t *order = starting_order(m);
    im_runner **wave = im_alloc(m->count, sizeof(im_runner *));
    size_t size = 0;
    m->rotation.round = 0;
    for (size_t next = 0; next < m->count && should_go_on(m);) {
        int64_t start_ns = im_clock_ns();
        size_t kept = size;
        for (; next < m->count && should_go_on(m) && has_room(m, size); next++) {
            im_runner *runner = &m->runners[order[next]];
            tell(m, "loading");
            if (runner->record->status == IM_STATUS_OK && bring_up(m, runner)) {
                wave[size++] = runner;
                im_worker_pause(runner->worker);
            }
        }
        if (size > kept && should_go_on(m)) {
            run_wave(m, wave, size, (double)(im_clock_ns() - start_ns));
        }
        size = end_wave(m, wave, size);
    }
    for (size_t i = 0; i < size; i++) {
        retire(m, wave[i]);
    }
    free(wave);
    free(order);
}

/* Of its last repeat. */
static void clear_crowding(const im_case *record)
{
    im_repeat *repeat = record->repeat_count ? &record->repeats[record->repeat_count - 1] : NULL;
    for (size_t i = 0; repeat && i < repeat->slice_count; i++) {
        repeat->slices[i].crowding = 0;
    }
    for (size_t i = 0; i < record->phase_count; i++) {
        clear_crowding(&record->phases[i]);
    }
}

/* With the machine to themselves, a model's threads can have waited only for one another. */
static void excuse_own_crowding(const measurement *m, double elapsed_ns)
{
    double other_cores = (im_neighbours_cpu_ns() - m->neighbours_ns) / elapsed_ns;
    if (other_cores > QUIET_CORES || isfinite(im_capacity_cpu_quota(""))) {
        return;
    }
    for (size_t i = 0; i < m->count; i++) {
        clear_crowding(m->runners[i].record);
    }
}

static void announce_overrun(const measurement *m, double elapsed_ns)
{
    double needed_ns = im_overrun_ns(m->experiment, m->effort, m->repeats, elapsed_ns);
    if (needed_ns > 0) {
        m->progress->overrun(m->progress->context, m->experiment->group, needed_ns);
    }
}

static const char *run_repeats(measurement *m)
{
    const char *reason = NULL;
    while (!reason && should_go_on(m)) {
        int64_t before_ns = im_clock_ns();
        run_repeat(m);
        m->repeats++;
        int64_t now_ns = im_clock_ns();
        double elapsed_ns = (double)(now_ns - m->start_ns);
        excuse_own_crowding(m, elapsed_ns);
        if (!m->pass_parts || m->repeats % m->pass_parts == 0) {
            double next_ns = (double)(now_ns - before_ns) * (double)IM_MAX(m->pass_parts, 1);
            reason = im_reason_to_stop(m->experiment, m->effort, m->repeats, elapsed_ns, next_ns);
        }
        const im_hooks *hooks = m->experiment->hooks;
        reason = hooks && hooks->is_moot && hooks->is_moot(m->experiment) ? "failure" : reason;
        if (m->progress && m->progress->overrun && m->repeats == 1 && !reason && should_go_on(m)) {
            announce_overrun(m, elapsed_ns);
        }
        if (m->progress) {
            m->share_done = fmax(m->share_done,
                                 im_share_done(m->experiment, m->effort, m->repeats, elapsed_ns));
        }
    }
    return im_limits_interrupted(m->limits)          ? "interrupt"
         : !im_group_reference(m->experiment->group) ? "failure"
                                                     : reason;
}

/* Cases that have failed for good stay as they are. */
static void reset_runners(im_experiment *experiment, const im_limits *limits, im_runner *runners)
{
    for (size_t i = 0; i < experiment->group->case_count; i++) {
        im_case *record = &experiment->group->cases[i];
        runners[i] = (im_runner){.experiment = experiment,
                                 .limits = limits,
                                 .index = i,
                                 .record = record,
                                 .recovered = runners[i].recovered};
        if (record->status == IM_STATUS_OK) {
            im_case_reset(record);
        }
    }
}

void im_measure(im_experiment *experiment, const im_limits *limits, const im_progress *progress)
{
    im_group *group = experiment->group;
    im_runner *runners = im_alloc(group->case_count, sizeof *runners);
    measurement m = {0};
    const char *reason = NULL;
    do {
        reset_runners(experiment, limits, runners);
        m = (measurement){.experiment = experiment,
                          .limits = limits,
                          .progress = progress,
                          .runners = runners,
                          .count = group->case_count,
                          .effort = im_effort_for(experiment),
                          .rotation = {.random = im_random_named(experiment->method.seed, "order")},
                          .start_ns = im_clock_ns(),
                          .neighbours_ns = im_neighbours_cpu_ns()};
        reason = run_repeats(&m);
        im_outputs_finish(group, &m.expected);
    } while (m.restart);
    free(runners);

    group->stopped_by = im_str_copy(reason);
    group->elapsed_ns = (double)(im_clock_ns() - m.start_ns);
    double other_load = im_neighbours_load(m.neighbours_ns, group->elapsed_ns);
    for (size_t i = 0; i < group->case_count; i++) {
        im_case *record = &group->cases[i];
        record->other_load = other_load;
        if (record->repeat_count == 0 || record->repeats[0].whole.sample_count == 0) {
            im_case_fail(record, IM_STATUS_SKIPPED, "the run was interrupted before its turn");
        }
    }
}
