#include "analysis/gate.h"

#include "analysis/fastest.h"
#include "analysis/pairing.h"
#include "analysis/work.h"
#include "base/str.h"

#include <math.h>

bool im_gate_check(const im_gate *gate, const im_result *result, im_error *err)
{
    bool compares = false;
    for (size_t i = 0; i < result->group_count; i++) {
        const im_group *group = result->groups[i];
        compares |=
            group->case_count > 1 && (group->relation == IM_RIVALS || group->relation == IM_APART);
    }
    return compares || !im_gate_relative_option(gate)
        || im_fail(err,
                   "--%s needs a comparison; name the baseline first and the candidate after it in "
                   "one run, or give two saved results to `infermeter compare`",
                   im_gate_relative_option(gate));
}

/* Of the samples that lie below what the figure comes from, if that is a percentile; else 0. A
 * given figure names a statistic only if it is one of the tail. */
static double share_of(const im_metric *metric)
{
    return metric->form == IM_GIVEN && metric->statistic == IM_P50
             ? 0
             : im_statistic_share(metric->statistic);
}

size_t im_gate_least_samples(const im_gate *gate, const char *phase)
{
    double least = 0;
    for (size_t i = 0; i < gate->demand_count; i++) {
        const im_metric *metric = gate->demands[i].metric;
        if (metric->phase == phase || im_str_equal(metric->phase, phase)) {
            least = fmax(least, round(1 / (1 - share_of(metric))));
        }
    }
    return (size_t)least;
}

static im_gate_outcome outcome_of_rise(im_ratio estimate, double most_ratio)
{
    return estimate.low > most_ratio   ? IM_GATE_FAILED
         : estimate.high <= most_ratio ? IM_GATE_PASSED
                                       : IM_GATE_UNDECIDED;
}

/* `estimate` is of the case's figure over the reference's. */
static im_gate_outcome outcome_of_change(const im_demand *demand, im_ratio estimate)
{
    return demand->metric->better == IM_HIGHER_IS_BETTER
             ? outcome_of_rise(im_ratio_inverse(estimate), 1 / (1 - demand->bound))
             : outcome_of_rise(estimate, 1 + demand->bound);
}

static bool needs_repeats(const im_demand *demand)
{
    return demand->kind == IM_NO_WORSE && demand->metric->form != IM_GIVEN;
}

bool im_gate_looks(const im_gate *gate)
{
    bool looks = gate->most_ratio > 0;
    for (size_t i = 0; i < gate->demand_count; i++) {
        looks |= needs_repeats(&gate->demands[i]);
    }
    return looks;
}

static im_gate_outcome look_at_slowdown(double most_ratio, const im_case *record,
                                        const im_case *reference, const im_group *group)
{
    im_ratio mean = im_compare_statistic(record, reference, group, IM_MEAN).estimate;
    im_gate_outcome outcome =
        outcome_of_rise(im_compare_cases(record, reference, group).estimate, most_ratio);
    return mean.ratio > most_ratio ? IM_MAX(outcome, outcome_of_rise(mean, most_ratio)) : outcome;
}

/* A rate has no value until the run ends, so both cases are taken to do as much in a call. */
static im_gate_outcome look_at_change(const im_demand *demand, const im_case *record,
                                      const im_case *reference, const im_group *group)
{
    const im_metric *metric = demand->metric;
    const im_case *ours = im_case_phase(record, metric->phase);
    const im_case *theirs = im_case_phase(reference, metric->phase);
    if (!ours || !theirs) {
        return IM_GATE_UNDECIDED;
    }
    im_comparison time = im_compare_statistic(ours, theirs, group, metric->statistic);
    return outcome_of_change(demand, metric->form == IM_RATE ? im_ratio_inverse(time.estimate)
                                                             : time.estimate);
}

im_gate_outcome im_gate_look(const im_gate *gate, const im_group *group)
{
    const im_case *reference = im_group_reference(group);
    im_gate_outcome worst = IM_GATE_PASSED;
    for (const im_case *other = reference + 1; other < group->cases + group->case_count; other++) {
        if (other->status == IM_STATUS_OK && gate->most_ratio > 0) {
            im_gate_outcome own = look_at_slowdown(gate->most_ratio, other, reference, group);
            worst = IM_MAX(worst, own);
        }
        for (size_t i = 0; other->status == IM_STATUS_OK && i < gate->demand_count; i++) {
            if (needs_repeats(&gate->demands[i])) {
                im_gate_outcome own = look_at_change(&gate->demands[i], other, reference, group);
                worst = IM_MAX(worst, own);
            }
        }
    }
    return worst;
}

static const char *outcome_name(im_gate_outcome outcome)
{
    static const char *const names[] = {"passed", "undecided", "failed"};
    return names[outcome];
}

im_gate_outcome im_gate_outcome_of(const json_t *checks)
{
    im_gate_outcome worst = json_array_size(checks) ? IM_GATE_PASSED : IM_GATE_UNDECIDED;
    for (size_t i = 0; i < json_array_size(checks); i++) {
        const char *name = im_json_text(json_array_get(checks, i), "outcome", NULL);
        im_gate_outcome own = im_str_equal(name, "passed") ? IM_GATE_PASSED
                            : im_str_equal(name, "failed") ? IM_GATE_FAILED
                                                           : IM_GATE_UNDECIDED;
        worst = IM_MAX(worst, own);
    }
    return worst;
}

im_gate_outcome im_gate_record(im_result *result, json_t *checks)
{
    im_gate_outcome outcome = im_gate_outcome_of(checks);
    json_object_set_new(result->details, "gate",
                        json_pack("{ss so}", "outcome", outcome_name(outcome), "checks", checks));
    return outcome;
}

/* One case under judgement, and where its checks go. */
typedef struct {
    const im_case *record;
    const im_group *group;
    json_t *checks;
} trial;

static IM_PRINTF(4, 5) void note(const trial *t, const char *check, im_gate_outcome outcome,
                                 const char *format, ...)
{
    im_buffer message = {0};
    va_list args;
    va_start(args, format);
    im_buffer_vprintf(&message, format, args);
    va_end(args);
    json_array_append_new(t->checks,
                          json_pack("{so ss ss so}", "case",
                                    im_json_from_text(t->record ? t->record->name : NULL), "check",
                                    check, "outcome", outcome_name(outcome), "message",
                                    im_json_from_text(message.data)));
    im_buffer_free(&message);
}

static const char *remedy_for_width(const im_group *group)
{
    return group->relation == IM_APART               ? "measure both in one run"
         : im_str_equal(group->stopped_by, "counts") ? "raise --repeats, or leave the counts out"
                                                     : "raise --time, or close other programs";
}

/* Why a ratio to the baseline can decide nothing, or NULL. */
static const char *obstacle(const trial *t, const im_comparison *change)
{
    const im_case *baseline = t->group->cases;
    return baseline->status != IM_STATUS_OK || !t->record->comparison.made
             ? "its baseline has no timings to compare with"
         : !im_same_work(t->record, baseline)
             ? "its inputs differ in size from its baseline's; give both the same"
         : !change || !change->made     ? "it was not measured on both sides"
         : !isnan(change->estimate.low) ? NULL
         : t->record->comparison.repeat_count == 1
                   || IM_MIN(t->record->repeat_count, baseline->repeat_count) < 2
             ? "one repeat gives no interval; raise --repeats"
         : change->repeat_count ? "too few calls give it no interval; raise --time or --iterations"
                                : "it has no interval; bound it with --limit or --at-least";
}

static void judge_change(const trial *t, const char *check, const char *words,
                         const im_demand *demand, const im_comparison *change)
{
    static const char *const relations[] = {"within", "on both sides of", "beyond"};
    const char *why_not = obstacle(t, change);
    if (why_not) {
        note(t, check, IM_GATE_UNDECIDED, "%s cannot be judged: %s", words, why_not);
        return;
    }
    im_ratio r = change->estimate;
    im_gate_outcome outcome = outcome_of_change(demand, r);
    size_t calls = IM_MIN(t->record->summary.sample_count, t->group->cases->summary.sample_count);
    if (outcome == IM_GATE_PASSED && calls < t->record->input_set_count) {
        note(t, check, IM_GATE_UNDECIDED,
             "only %zu of its %zu input sets were timed; raise --time or --iterations", calls,
             t->record->input_set_count);
        return;
    }
    bool open = outcome == IM_GATE_UNDECIDED;
    note(t, check, outcome, "%s changed by %+.1f%% to %+.1f%%, %s the %g%% allowed%s%s", words,
         100 * (r.low - 1), 100 * (r.high - 1), relations[outcome], 100 * demand->bound,
         open ? "; " : "", open ? remedy_for_width(t->group) : "");
}

/* A search times each case at a load of its own, so that their times cannot be compared. */
static bool is_searched(const im_case *record, const im_group *group)
{
    const im_figure *leading = im_case_leading(record, group);
    return leading && leading->metric->leads;
}

/* A few very slow calls leave the median as it was, so a mean that is shown to be beyond the limit
 * fails too. It is too noisy to have to be shown within it. */
static void judge_slowdown(const trial *t, double most_ratio)
{
    const im_demand demand = {IM_NO_WORSE, &im_statistics[IM_MEAN], most_ratio - 1};
    const im_figure *mean = im_case_figure(t->record, demand.metric->key);
    if (!is_searched(t->record, t->group) && mean && mean->change.made
        && outcome_of_change(&demand, mean->change.estimate) == IM_GATE_FAILED
        && outcome_of_change(&demand, t->record->comparison.estimate) != IM_GATE_FAILED) {
        judge_change(t, "slower", "its mean time", &demand, &mean->change);
    } else {
        judge_change(t, "slower",
                     im_group_statistic(t->group) == IM_MEAN ? "its time per pass" : "its time",
                     &demand, &t->record->comparison);
    }
}

static const char *on_noise(const im_case *record)
{
    return im_json_flag(record->details, "generated_inputs") ? " on generated noise" : "";
}

static void judge_outputs(const trial *t)
{
    const im_agreement *outputs = &t->record->outputs;
    if (!outputs->compared || t->group->cases->status != IM_STATUS_OK) {
        note(t, "outputs", IM_GATE_UNDECIDED, "its outputs were not compared, since %s",
             t->group->cases->status != IM_STATUS_OK ? "its baseline gave none"
             : t->group->relation == IM_APART
                 ? "a result does not keep them; measure both in one run"
             : outputs->sets ? "both are empty, or hold only NaN and infinity"
                             : "it does not do the same job on the same inputs as its baseline");
    } else if (outputs->agree) {
        note(t, "outputs", IM_GATE_PASSED, "its outputs agree%s", on_noise(t->record));
    } else if (isnan(outputs->max_abs)) {
        note(t, "outputs", IM_GATE_FAILED, "its outputs do not match");
    } else {
        note(t, "outputs", IM_GATE_FAILED,
             "its outputs differ by up to %.3g, beyond --atol and --rtol", outputs->max_abs);
    }
}

static void judge_bound(const trial *t, const im_demand *demand)
{
    static const char *const relations[][2] = {{"within the limit", "over the limit"},
                                               {"not below the minimum", "below the minimum"}};
    const im_metric *metric = demand->metric;
    const char *words = im_metric_words(metric);
    double value = im_case_value(t->record, metric->key);
    const im_case *phase = im_case_phase(t->record, metric->phase);
    const im_summary *summary = &(phase ? phase : t->record)->summary;
    bool beyond = demand->kind == IM_AT_MOST ? value > demand->bound : value < demand->bound;
    if (isnan(value)) {
        note(t, metric->key, IM_GATE_UNDECIDED, "%s was not measured", words);
    } else if (!beyond && demand->kind == IM_AT_LEAST
               && im_str_equal(metric->unit->name, im_unit_share.name) && metric->applies
               && im_json_int(json_object_get(t->record->details, "quality"), "rows", 0) == 1) {
        note(t, metric->key, IM_GATE_UNDECIDED,
             "%s rests on one row; give more of your own, and no --lengths", words);
    } else if (!beyond && !im_summary_supports(summary, share_of(metric))) {
        note(t, metric->key, IM_GATE_UNDECIDED,
             "%zu calls are too few to know %s; raise --time or --iterations",
             summary->sample_count, words);
    } else {
        note(t, metric->key, beyond ? IM_GATE_FAILED : IM_GATE_PASSED, "%s is %s%s, %s of %s",
             words, im_metric_label(metric, value).text,
             metric->form == IM_GIVEN ? on_noise(t->record) : "",
             relations[demand->kind == IM_AT_LEAST][beyond],
             im_metric_label(metric, demand->bound).text);
    }
}

static bool is_rival(const im_case *record, const im_group *group)
{
    return record != group->cases && group->relation != IM_PARTS;
}

/* An old result is history: only the new one is judged. */
static bool is_judged(const im_case *record, const im_group *group)
{
    return group->relation != IM_SEARCH && (group->relation != IM_APART || record != group->cases);
}

static bool applies(const im_demand *demand, const im_case *record, const im_group *group)
{
    const im_metric *metric = demand->metric;
    bool of_calls = metric->form != IM_GIVEN && metric->statistic <= IM_MAX_CALL;
    /* Without the stages of a queue, its times are not response times. */
    if (of_calls && is_searched(record, group)
        && (demand->kind == IM_NO_WORSE || !record->stage_count)) {
        return false;
    }
    return is_judged(record, group) && record->status != IM_STATUS_SKIPPED
        && (demand->kind != IM_NO_WORSE || is_rival(record, group))
        && (!metric->applies || metric->applies(record));
}

static void judge_demand(const trial *t, const im_demand *demand)
{
    const im_figure *figure = im_case_figure(t->record, demand->metric->key);
    if (demand->kind == IM_NO_WORSE) {
        judge_change(t, demand->metric->key, im_metric_words(demand->metric), demand,
                     figure ? &figure->change : NULL);
    } else {
        judge_bound(t, demand);
    }
}

/* A case that was skipped has no figure to bound, but leaves open a comparison that was asked for.
 */
static void judge_case(const im_gate *gate, const trial *t)
{
    im_status status = t->record->status;
    bool rival = is_rival(t->record, t->group);
    if (status != IM_STATUS_OK) {
        if (status != IM_STATUS_SKIPPED || (rival && im_gate_relative_option(gate))) {
            note(t, "status", status == IM_STATUS_SKIPPED ? IM_GATE_UNDECIDED : IM_GATE_FAILED,
                 "its status is \"%s\"", im_status_name(status));
        }
        return;
    }
    if (im_case_has_warning(t->record, "not_a_timing")) {
        note(t, "status", IM_GATE_UNDECIDED, "it was checked, but not timed");
        return;
    }
    if (rival && gate->most_ratio > 0) {
        judge_slowdown(t, gate->most_ratio);
    }
    if (rival && gate->same_outputs) {
        judge_outputs(t);
    }
    for (size_t i = 0; i < gate->demand_count; i++) {
        if (applies(&gate->demands[i], t->record, t->group)) {
            judge_demand(t, &gate->demands[i]);
        }
    }
}

/* So that a demand does not pass on the strength of the others, nor a bound while `compare` has
 * left out a case of the new result. */
static void check_applied(const im_demand *demand, const im_result *result, json_t *checks)
{
    bool applied = false;
    for (im_case_cursor at = {0}; !applied && im_result_next_case(result, &at);) {
        applied = applies(demand, at.record, at.group);
    }
    const json_t *new = json_object_get(json_object_get(result->details, "compare"), "new");
    const char *unpaired = json_string_value(json_array_get(json_object_get(new, "unpaired"), 0));
    if (!applied) {
        note(&(trial){.checks = checks}, demand->metric->key, IM_GATE_UNDECIDED,
             "there is no case to judge %s on", im_metric_words(demand->metric));
    } else if (unpaired && demand->kind != IM_NO_WORSE) {
        note(&(trial){.checks = checks}, demand->metric->key, IM_GATE_UNDECIDED,
             "%s is only in the new result, and was not judged; bound that file with `infermeter "
             "report`",
             unpaired);
    }
}

static bool has_bound(const im_gate *gate)
{
    bool any = false;
    for (size_t i = 0; i < gate->demand_count; i++) {
        any |= gate->demands[i].kind != IM_NO_WORSE;
    }
    return any;
}

im_gate_outcome im_gate_judge(const im_gate *gate, im_result *result)
{
    if (!im_gate_is_set(gate)) {
        return IM_GATE_PASSED;
    }
    json_t *checks = json_array();
    for (im_case_cursor at = {0}; im_result_next_case(result, &at);) {
        if (is_judged(at.record, at.group)) {
            judge_case(gate, &(trial){at.record, at.group, checks});
        }
    }
    for (size_t i = 0; i < gate->demand_count; i++) {
        check_applied(&gate->demands[i], result, checks);
    }
    if (result->interrupted) {
        note(&(trial){.checks = checks}, "status", IM_GATE_UNDECIDED, "the run was interrupted");
    }
    im_gate_outcome outcome = im_gate_record(result, checks);
    if (has_bound(gate)) {
        json_object_set_new(json_object_get(result->details, "gate"), "fastest",
                            im_fastest_within(result, checks));
    }
    return outcome;
}
