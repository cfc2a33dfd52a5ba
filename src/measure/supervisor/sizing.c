#include "measure/supervisor/sizing.h"

#include "analysis/pairing.h"
#include "stats/looks.h"

#include <math.h>

static const double GROUP_BUDGET_NS = 20e9;
static const double LONE_BUDGET_NS = 3e9;
static const double SLICE_NS = 20e6;
/* The nearer two slices lie, the more of the machine's mood they share. But several threads need
 * longer to get going again. */
static const double LONE_THREAD_SLICE_NS = 5e6;
static const double TURNS_IN_REPEAT_NS = 100e6; /* of each case */
static const double REWARM_NS = 2e6;
/* Cold caches do not show in a call this long. */
static const double LONG_CALL_NS = 200e6;

static const double NOTABLE_OVERRUN_NS = 5e9;

/* A run that stops at its first narrow interval favours lucky ones. Taking the interval at a higher
 * level brings its coverage back above 95%; tests/measure/test_method.c checks that. */
static const double FIXED_LEVEL = 0.95;
static const double SEQUENTIAL_LEVEL = 0.98;

enum {
    LEAST_REPEATS = 5,
    LEAST_REPEATS_FOR_PRECISION = 6,
    MOST_REPEATS = 10000,
    /* Reading the clock stays under 1% of a sample. */
    GRAINS_PER_SAMPLE = 100,
    /* Of very short calls, more would add bulk and no knowledge. */
    MOST_SLICE_SAMPLES = 500,
};

static bool is_lone(const im_group *group)
{
    size_t ok = 0;
    for (size_t i = 0; i < group->case_count; i++) {
        ok += group->cases[i].status == IM_STATUS_OK;
    }
    return ok < 2;
}

static double budget_ns(const im_experiment *experiment, im_effort effort)
{
    return effort.budget_ns > 0       ? effort.budget_ns
         : is_lone(experiment->group) ? LONE_BUDGET_NS
                                      : GROUP_BUDGET_NS;
}

im_effort im_effort_for(const im_experiment *experiment)
{
    const im_method *method = &experiment->method;
    im_group *group = experiment->group;
    im_effort effort = {method->repeats, method->budget_ns};
    if (!effort.repeats && method->iterations) {
        effort.repeats = is_lone(group) ? 1 : LEAST_REPEATS;
    }
    group->threshold = method->threshold;
    group->precision = method->precision;
    group->interval_ns = method->interval_ns;
    group->level = effort.repeats ? FIXED_LEVEL : SEQUENTIAL_LEVEL;
    return effort;
}

double im_repeat_ns(const im_experiment *experiment, im_effort effort, double setup_ns)
{
    double budget = budget_ns(experiment, effort);
    if (effort.repeats && effort.budget_ns > 0) {
        return budget / (double)effort.repeats - setup_ns;
    }
    /* Repeats are short because only they narrow the interval, but never much shorter than the
     * setting up that each one costs. */
    if (is_lone(experiment->group)) {
        return fmin(fmax(budget / 16, setup_ns), budget / 2);
    }
    return fmin(fmax(TURNS_IN_REPEAT_NS * (double)experiment->group->case_count, setup_ns),
                budget / 8);
}

double im_pace_ns(const im_runner *runner)
{
    const im_job *job = &runner->experiment->jobs[runner->index];
    return job->own_pace ? job->interval_ns : runner->experiment->method.interval_ns;
}

size_t im_calls_per_sample(const im_runner *runner)
{
    const im_method *method = &runner->experiment->method;
    const im_case *record = runner->record;
    bool one_by_one = method->iterations || im_pace_ns(runner) > 0 || method->single_calls
                   || method->whole_passes || record->stage_count || record->input_set_count > 1;
    return one_by_one
             ? 1
             : (size_t)fmax(1, ceil(GRAINS_PER_SAMPLE * runner->grain_ns / runner->call_ns));
}

size_t im_slice_samples(const im_runner *runner)
{
    const im_method *method = &runner->experiment->method;
    double sample_ns = runner->call_ns * (double)runner->record->calls_per_sample;
    /* A paced slice has three calls, so that its median is not the one after the switch. */
    double least = im_pace_ns(runner) > 0 && im_pace_ns(runner) < LONG_CALL_NS ? 3 : 1;
    bool brief = runner->alone && im_pace_ns(runner) == 0 && !is_lone(runner->experiment->group);
    double slice_ns = brief ? LONE_THREAD_SLICE_NS : SLICE_NS;
    double samples = fmax(least, round(slice_ns / fmax(sample_ns, im_pace_ns(runner))));
    return method->single_calls ? 1 : (size_t)fmin(samples, MOST_SLICE_SAMPLES);
}

size_t im_rewarm_calls(const im_runner *runner)
{
    const im_method *method = &runner->experiment->method;
    if (method->single_calls || im_pace_ns(runner) > 0 || runner->call_ns > LONG_CALL_NS) {
        return 0;
    }
    return (size_t)fmin(ceil(REWARM_NS / runner->call_ns), 10 * MOST_SLICE_SAMPLES);
}

static double lone_margin(const im_case *record, double level)
{
    double *centres = im_alloc(record->repeat_count, sizeof *centres);
    size_t count = 0;
    for (size_t i = 0; i < record->repeat_count; i++) {
        centres[count] = im_repeat_log_time(&record->repeats[i]);
        count += !isnan(centres[count]);
    }
    double margin = im_ratio_margin(im_ratio_estimate(centres, count, level));
    free(centres);
    return margin;
}

double im_widest_margin(const im_group *group)
{
    const im_case *reference = im_group_reference(group);
    if (is_lone(group)) {
        return reference ? lone_margin(reference, group->level) : 0;
    }
    double widest = 0;
    for (const im_case *other = reference + 1; other < group->cases + group->case_count; other++) {
        if (other->status == IM_STATUS_OK) {
            widest =
                fmax(widest, im_ratio_margin(im_compare_cases(other, reference, group).estimate));
        }
    }
    return widest;
}

static size_t sample_count(const im_case *record)
{
    size_t count = 0;
    for (size_t i = 0; i < record->repeat_count; i++) {
        count += record->repeats[i].whole.sample_count;
    }
    return count;
}

static bool suits_gate(const im_case *record, const im_gate *gate)
{
    bool suits = sample_count(record) >= im_gate_least_samples(gate, NULL);
    for (size_t i = 0; i < record->phase_count; i++) {
        const im_case *phase = &record->phases[i];
        suits &= sample_count(phase) >= im_gate_least_samples(gate, phase->name);
    }
    return suits;
}

/* A percentile cannot be judged on a handful of calls, nor a pass over the inputs on some of them.
 */
static bool has_enough_samples(const im_experiment *experiment)
{
    const im_group *group = experiment->group;
    bool enough = true;
    for (const im_case *record = group->cases; record < group->cases + group->case_count;
         record++) {
        enough &= record->status != IM_STATUS_OK
               || (suits_gate(record, &experiment->method.gate)
                   && (sample_count(record) >= record->input_set_count || is_lone(group)));
    }
    return enough;
}

/* Leaves the group at this look's level, so that the intervals reported are those judged. */
static bool gate_decides(const im_experiment *experiment, size_t repeats, bool last)
{
    im_group *group = experiment->group;
    group->level = last ? im_last_look_level(repeats) : im_look_level(repeats);
    im_gate_outcome worst = im_gate_look(&experiment->method.gate, group);
    return worst == IM_GATE_FAILED || (worst == IM_GATE_PASSED && has_enough_samples(experiment));
}

const char *im_reason_to_stop(const im_experiment *experiment, im_effort effort, size_t repeats,
                              double elapsed_ns, double last_repeat_ns)
{
    const im_group *group = experiment->group;
    if (effort.repeats) {
        return repeats >= effort.repeats ? "counts" : NULL;
    }
    bool spent =
        (elapsed_ns + last_repeat_ns > budget_ns(experiment, effort) || repeats >= MOST_REPEATS)
        && (is_lone(group) || repeats >= LEAST_REPEATS);
    if (im_gate_looks(&experiment->method.gate) && !is_lone(group) && group->relation != IM_PARTS) {
        if (repeats >= IM_FIRST_LOOK && gate_decides(experiment, repeats, spent)) {
            return "gate";
        }
    } else if (repeats >= LEAST_REPEATS_FOR_PRECISION && im_widest_margin(group) <= group->precision
               && has_enough_samples(experiment)) {
        return "precision";
    }
    return spent ? "budget" : NULL;
}

double im_overrun_ns(const im_experiment *experiment, im_effort effort, size_t repeats,
                     double elapsed_ns)
{
    bool counted = effort.repeats > 0;
    size_t least = counted ? effort.repeats : is_lone(experiment->group) ? 1 : LEAST_REPEATS;
    double needed_ns = elapsed_ns / (double)repeats * (double)least;
    double budget = counted && effort.budget_ns == 0 ? INFINITY : budget_ns(experiment, effort);
    return repeats < least && needed_ns > 1.5 * budget + NOTABLE_OVERRUN_NS ? needed_ns : 0;
}

double im_share_done(const im_experiment *experiment, im_effort effort, size_t repeats,
                     double elapsed_ns)
{
    if (effort.repeats) {
        return (double)repeats / (double)effort.repeats;
    }
    /* A margin shrinks with the square root of the repeats. */
    double by_precision =
        pow(experiment->group->precision / im_widest_margin(experiment->group), 2);
    double by_count = (double)repeats / LEAST_REPEATS_FOR_PRECISION;
    return fmin(1, fmax(elapsed_ns / budget_ns(experiment, effort), fmin(by_precision, by_count)));
}
