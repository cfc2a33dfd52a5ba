#include "measure/supervisor/warmup.h"

#include "stats/summary.h"

#include <math.h>

/* A slow start can be perfectly steady, so the first process is watched for at least this long. */
static const double LEAST_NS = 300e6;
static const double MOST_NS = 2e9;
static const double STEP_NS = 10e6;
/* Calls have settled when they are no more than this much faster than before. */
static const double TOLERANCE = 0.02;

enum {
    /* Compilers that profile, as TorchScript's does, optimise on the second or third call. */
    LEAST_CALLS = 3,
    MOST_SETS = 20,
};

typedef struct {
    double *call_ns; /* the median of each step */
    struct step_start {
        size_t calls;
        double elapsed_ns;
    } *starts;
    size_t count;
    struct step_start now;
} history;

/* With `same_inputs`, every step goes over the same few sets, so that steps can be compared. */
static bool take_step(im_runner *runner, history *steps, size_t most_calls, bool same_inputs)
{
    size_t sets = runner->record->input_set_count;
    size_t calls = (size_t)fmax(1, fmin(STEP_NS / runner->call_ns, IM_MAX_SLICE_SAMPLES));
    if (same_inputs && sets > 1) {
        calls = sets > MOST_SETS ? MOST_SETS : IM_MAX(calls / sets, 1) * sets;
    }
    calls = runner->experiment->method.single_calls ? 1 : IM_MIN(calls, most_calls);
    /* A wait for a reply may be too short to notice a signal. */
    if (im_limits_interrupted(runner->limits)) {
        return im_runner_fail(runner, &(im_error){0});
    }
    im_timings timings = {0};
    const im_calls request = {.samples = calls,
                              .calls_per_sample = 1,
                              .first_set = same_inputs ? 0 : steps->now.calls,
                              .waits = true};
    if (!im_runner_call(runner, &request, &timings)) {
        return false;
    }
    size_t count = steps->count;
    *IM_PUSH(steps->starts, count) = steps->now;
    *IM_PUSH(steps->call_ns, steps->count) = runner->call_ns;
    steps->now.calls += calls;
    steps->now.elapsed_ns += timings.outside_ns;
    return true;
}

static bool warm_for(im_runner *runner, history *steps, size_t calls, double ns)
{
    bool ok = true;
    while (ok && (steps->now.calls < calls || steps->now.elapsed_ns < ns)) {
        size_t most = steps->now.elapsed_ns < ns ? SIZE_MAX : calls - steps->now.calls;
        ok = take_step(runner, steps, most, false);
    }
    return ok;
}

/* The level of the last third of the steps, or of the third before it. */
static double level(const history *steps, size_t thirds_back)
{
    size_t third = IM_MAX(steps->count / 3, 1);
    return im_stats_median(steps->call_ns + steps->count - (thirds_back + 1) * third, third);
}

static bool is_steady(const history *steps)
{
    return steps->count >= 2 && level(steps, 0) * (1 + TOLERANCE) >= level(steps, 1);
}

static void learn(im_runner *runner, const history *steps)
{
    size_t first = 0;
    runner->settled_ns = level(steps, 0) * (1 + 2 * TOLERANCE);
    while (steps->call_ns[first] > runner->settled_ns) {
        first++;
    }
    runner->settling_calls = steps->starts[first].calls;
    runner->settling_ns = steps->starts[first].elapsed_ns;
}

static bool settle(im_runner *runner, history *steps)
{
    bool steady = false;
    do {
        if (!take_step(runner, steps, SIZE_MAX, true)) {
            return false;
        }
        steady = is_steady(steps) && steps->now.calls >= LEAST_CALLS;
    } while (steps->count < 2 || steps->now.elapsed_ns < (steady ? LEAST_NS : MOST_NS));
    im_runner_repeat(runner)->unsettled = !is_steady(steps);
    learn(runner, steps);
    return true;
}

/* Half as long again as the quickest process needed to settle. A slow start shows in every process,
 * and a slow spell of the machine only in some. */
static bool warm_as_learnt(im_runner *runner, history *steps)
{
    im_runner_repeat(runner)->unsettled = runner->record->repeats[0].unsettled;
    for (;;) {
        size_t calls = runner->settling_calls * 3 / 2 + (runner->call_ns < LEAST_NS ? 2 : 1);
        double ns = fmin(1.5 * runner->settling_ns + STEP_NS, MOST_NS);
        const struct step_start start = steps->now;
        if (start.calls >= calls && start.elapsed_ns >= ns) {
            return true;
        }
        if (!take_step(runner, steps, start.elapsed_ns < ns ? SIZE_MAX : calls - start.calls,
                       false)) {
            return false;
        }
        if (runner->record->input_set_count == 1 && runner->call_ns <= runner->settled_ns) {
            runner->settling_calls = IM_MIN(runner->settling_calls, start.calls);
            runner->settling_ns = fmin(runner->settling_ns, start.elapsed_ns);
        }
    }
}

bool im_warm_up(im_runner *runner)
{
    const im_method *method = &runner->experiment->method;
    history steps = {0};
    bool ok = method->warmup_given
                ? warm_for(runner, &steps, method->warmup_calls, method->warmup_ns)
            : runner->settled_ns > 0 ? warm_as_learnt(runner, &steps)
                                     : settle(runner, &steps);
    im_runner_repeat(runner)->warmup_calls = steps.now.calls;
    free(steps.call_ns);
    free(steps.starts);
    return ok;
}
