#include "analysis/gate.h"

#include "analysis/analysis.h"
#include "analysis/apart.h"
#include "base/str.h"
#include "base/units.h"

#include <math.h>
#include <string.h>
#include <strings.h>

static const struct quantity {
    const char *name;
    const char *words;
    size_t offset; /* of a double in im_case */
    double share;  /* of a percentile */
} quantities[IM_GATE_LIMITS] = {
    {"p50", "p50", offsetof(im_case, summary.p50_ns), 0.5},
    {"p90", "p90", offsetof(im_case, summary.p90_ns), 0.9},
    {"p95", "p95", offsetof(im_case, summary.p95_ns), 0.95},
    {"p99", "p99", offsetof(im_case, summary.p99_ns), 0.99},
    {"mean", "the mean", offsetof(im_case, summary.mean_ns), 0},
    {"max", "the slowest call", offsetof(im_case, summary.max_ns), 0},
    {"load", "the load time", offsetof(im_case, summary.load_ns), 0},
    {"first", "the first call", offsetof(im_case, summary.first_call_ns), 0},
    {"peak", "peak memory", offsetof(im_case, peak_bytes), 0},
};

const im_option_set im_gate_options = {
    "Gate",
    (const im_option[]){
        {"fail-if-slower", "PCT", IM_OPTION_PERCENT,
         .help = "exit with 3 if a case is slower than its reference by more than this, and with 4 "
                 "if that cannot be decided"},
        {"fail-if-different", NULL, IM_OPTION_FLAG,
         .help = "exit with 3 if a case's outputs do not agree with its reference's"},
        {"limit", "NAME=VALUE,...", IM_OPTION_TEXT, IM_OPTION_LIST,
         .help = "exit with 3 if a case exceeds a budget, as in p99=20ms,peak=200MB; also p50, "
                 "p90, p95, mean, max, load and first"},
        {0},
    },
};

static bool is_memory(const struct quantity *quantity)
{
    return quantity->offset == offsetof(im_case, peak_bytes);
}

static bool parse_limit(const char *text, im_gate *gate, im_error *err)
{
    size_t length = strcspn(text, " =");
    const char *equals = text + length + strspn(text + length, " ");
    for (size_t i = 0; *equals == '=' && i < IM_GATE_LIMITS; i++) {
        if (strlen(quantities[i].name) == length
            && strncasecmp(quantities[i].name, text, length) == 0) {
            const im_option option = {.type = is_memory(&quantities[i]) ? IM_OPTION_BYTES
                                                                        : IM_OPTION_DURATION,
                                      .least = 1};
            json_t *value = im_option_parse(&option, equals + 1, err);
            gate->limits[i] = json_number_value(value);
            json_decref(value);
            return gate->limits[i] > 0 || im_error_context(err, "--limit %s", quantities[i].name);
        }
    }
    return im_fail(err,
                   "--limit: \"%s\" is not a budget such as p99=20ms; limit p50, p90, p95, p99, "
                   "mean, max, load, first or peak",
                   text);
}

bool im_gate_from_spec(const im_spec *spec, im_gate *gate, im_error *err)
{
    const json_t *limits = json_object_get(spec->values, "limit");
    *gate = (im_gate){.most_ratio = 1 + im_json_number(spec->values, "fail_if_slower", -1),
                      .same_outputs = im_json_flag(spec->values, "fail_if_different")};
    bool ok = true;
    for (size_t i = 0; ok && i < json_array_size(limits); i++) {
        ok = parse_limit(json_string_value(json_array_get(limits, i)), gate, err);
    }
    return ok;
}

bool im_gate_is_set(const im_gate *gate)
{
    bool set = gate->most_ratio > 0 || gate->same_outputs;
    for (size_t i = 0; i < IM_GATE_LIMITS; i++) {
        set |= gate->limits[i] > 0;
    }
    return set;
}

bool im_gate_check(const im_gate *gate, const im_result *result, im_error *err)
{
    bool compares = false;
    for (size_t i = 0; i < result->group_count; i++) {
        const im_group *group = result->groups[i];
        compares |=
            group->case_count > 1 && group->relation != IM_PARTS && group->relation != IM_SEARCH;
    }
    return compares || !(gate->most_ratio > 0 || gate->same_outputs)
        || im_fail(err,
                   "--fail-if-%s needs a comparison; name the baseline first and the candidate "
                   "after it in one run, or give two saved results to `infermeter compare`",
                   gate->most_ratio > 0 ? "slower" : "different");
}

size_t im_gate_least_samples(const im_gate *gate)
{
    double least = 0;
    for (size_t i = 0; i < IM_GATE_LIMITS; i++) {
        least = fmax(least, gate->limits[i] > 0 ? round(1 / (1 - quantities[i].share)) : 0);
    }
    return (size_t)least;
}

im_gate_outcome im_gate_slowdown(im_ratio estimate, double most_ratio)
{
    return estimate.low > most_ratio   ? IM_GATE_FAILED
         : estimate.high <= most_ratio ? IM_GATE_PASSED
                                       : IM_GATE_UNDECIDED;
}

const char *im_gate_outcome_name(im_gate_outcome outcome)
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

/* Takes the message. */
static void note(json_t *checks, const im_case *record, const char *check, im_gate_outcome outcome,
                 char *message)
{
    json_array_append_new(checks,
                          json_pack("{so ss ss so}", "case", im_json_from_text(record->name),
                                    "check", check, "outcome", im_gate_outcome_name(outcome),
                                    "message", im_json_from_text(message)));
    free(message);
}

static const char *remedy_for_width(const im_group *group)
{
    return group->relation == IM_APART               ? "measure both in one run"
         : im_str_equal(group->stopped_by, "counts") ? "raise --repeats, or leave the counts out"
                                                     : "raise --time, or close other programs";
}

static void judge_slowdown(const im_gate *gate, const im_case *record, const im_group *group,
                           json_t *checks)
{
    static const char *const relations[] = {"within", "on both sides of", "beyond"};
    im_ratio r = record->comparison.estimate;
    if (!record->comparison.made || isnan(r.low)) {
        note(checks, record, "slower", IM_GATE_UNDECIDED,
             im_str_copy(record->comparison.made ? "one repeat gives no interval; raise --repeats"
                                                 : "its baseline has no timings to compare with"));
        return;
    }
    im_gate_outcome outcome = im_gate_slowdown(r, gate->most_ratio);
    bool open = outcome == IM_GATE_UNDECIDED;
    note(checks, record, "slower", outcome,
         im_str_format("its time changed by %+.1f%% to %+.1f%%, %s the %g%% allowed%s%s",
                       100 * (r.low - 1), 100 * (r.high - 1), relations[outcome],
                       100 * (gate->most_ratio - 1), open ? "; " : "",
                       open ? remedy_for_width(group) : ""));
}

static void judge_outputs(const im_case *record, const im_group *group, json_t *checks)
{
    const im_agreement *outputs = &record->outputs;
    if (!outputs->compared) {
        note(checks, record, "outputs", IM_GATE_UNDECIDED,
             im_str_format("its outputs were not compared, since %s",
                           group->relation == IM_APART
                               ? "a result does not keep them; measure both in one run"
                               : "it does not do the same job on the same inputs as its baseline"));
    } else if (outputs->agree) {
        note(checks, record, "outputs", IM_GATE_PASSED, im_str_copy("its outputs agree"));
    } else {
        note(checks, record, "outputs", IM_GATE_FAILED,
             isnan(outputs->max_abs)
                 ? im_str_copy("its outputs do not match")
                 : im_str_format("its outputs differ by up to %.3g, beyond --atol and --rtol",
                                 outputs->max_abs));
    }
}

static void judge_limit(const struct quantity *quantity, double limit, const im_case *record,
                        json_t *checks)
{
    im_label (*format)(double) = is_memory(quantity) ? im_units_bytes : im_units_time;
    double value = 0;
    memcpy(&value, (const char *)record + quantity->offset, sizeof value);
    if (isnan(value)) {
        note(checks, record, quantity->name, IM_GATE_UNDECIDED,
             im_str_format("%s was not measured", quantity->words));
    } else if (value <= limit && !im_summary_supports(&record->summary, quantity->share)) {
        note(checks, record, quantity->name, IM_GATE_UNDECIDED,
             im_str_format("%zu calls are too few to know %s; raise --time or --iterations",
                           record->summary.sample_count, quantity->words));
    } else {
        note(checks, record, quantity->name, value > limit ? IM_GATE_FAILED : IM_GATE_PASSED,
             im_str_format("%s is %s, %s the limit of %s", quantity->words, format(value).text,
                           value > limit ? "over" : "within", format(limit).text));
    }
}

/* `baseline` is the case that the others were meant to be held against. */
static void judge_case(const im_gate *gate, const im_case *record, const im_case *baseline,
                       const im_group *group, json_t *checks)
{
    if (record->status != IM_STATUS_OK) {
        note(checks, record, "status", IM_GATE_FAILED,
             im_str_format("its status is \"%s\"", im_status_name(record->status)));
        return;
    }
    bool rival = record != baseline && group->relation != IM_PARTS;
    if (rival && gate->most_ratio > 0) {
        judge_slowdown(gate, record, group, checks);
    }
    if (rival && gate->same_outputs) {
        judge_outputs(record, group, checks);
    }
    for (size_t i = 0; i < IM_GATE_LIMITS; i++) {
        if (gate->limits[i] > 0) {
            judge_limit(&quantities[i], gate->limits[i], record, checks);
        }
    }
}

static void judge_group(const im_gate *gate, const im_group *group, json_t *checks)
{
    /* An old result is history: only the new one is judged. */
    bool apart = group->relation == IM_APART;
    const im_case *baseline = apart ? group->cases : NULL;
    for (size_t i = apart ? 1 : 0; i < group->case_count; i++) {
        const im_case *record = &group->cases[i];
        if (record->status != IM_STATUS_SKIPPED) {
            baseline = baseline ? baseline : record;
            judge_case(gate, record, baseline, group, checks);
        }
    }
}

im_gate_outcome im_gate_judge(const im_gate *gate, im_result *result)
{
    if (!im_gate_is_set(gate)) {
        return IM_GATE_PASSED;
    }
    json_t *checks = json_array();
    for (size_t i = 0; i < result->group_count; i++) {
        if (result->groups[i]->relation != IM_SEARCH) {
            judge_group(gate, result->groups[i], checks);
        }
    }
    if (result->interrupted) {
        note(checks, &(im_case){0}, "status", IM_GATE_UNDECIDED,
             im_str_copy("the run was interrupted"));
    }
    im_gate_outcome outcome = im_gate_outcome_of(checks);
    json_object_set_new(
        result->details, "gate",
        json_pack("{ss so}", "outcome", im_gate_outcome_name(outcome), "checks", checks));
    return outcome;
}
