#include "analysis/demands.h"

#include "base/str.h"

#include <math.h>
#include <string.h>
#include <strings.h>

const im_option_set im_gate_options = {
    "Gate",
    (const im_option[]){
        {"fail-if-slower", "PCT", IM_OPTION_PERCENT, IM_OPTION_REPEATS,
         .help = "exit with 3 if a case is slower than its reference by more than this, and with 4 "
                 "if that cannot be decided"},
        {"fail-if-worse", "NAME=PCT,...", IM_OPTION_TEXT, IM_OPTION_LIST,
         .help = "the same for any figure, as in p99=10%,peak=10%"},
        {"fail-if-different", NULL, IM_OPTION_FLAG,
         .help = "exit with 3 if a case's outputs do not agree with its reference's"},
        {"limit", "NAME=VALUE,...", IM_OPTION_TEXT, IM_OPTION_LIST,
         .help = "exit with 3 if a figure exceeds a budget, as in p99=20ms,peak=200MB; also p50, "
                 "p90, p95, mean, max, load, first and a command's own"},
        {"at-least", "NAME=VALUE,...", IM_OPTION_TEXT, IM_OPTION_LIST,
         .help = "exit with 3 if a figure falls short, as in examples_per_second=500"},
        {0},
    },
};

static const struct {
    const char *key;
    const char *option;
    const char *example;
    const char *verb;
} kinds[] = {
    [IM_AT_MOST] = {"limit", "limit", "a budget such as p99=20ms", "limit"},
    [IM_AT_LEAST] = {"at_least", "at-least", "a bound such as examples_per_second=500", "name"},
    [IM_NO_WORSE] = {"fail_if_worse", "fail-if-worse", "an allowance such as p99=10%", "name"},
};

static bool is_called(const char *name, const char *text, size_t length)
{
    return name && strlen(name) == length && strncasecmp(name, text, length) == 0;
}

static bool find_metric(const char *text, const im_metric *const *declared, im_demand *demand,
                        im_error *err)
{
    size_t length = strcspn(text, " =");
    im_buffer keys = {0};
    for (size_t i = 0; !demand->metric && im_metric_at(declared, i); i++) {
        const im_metric *metric = im_metric_at(declared, i);
        if (text[length + strspn(text + length, " ")] == '='
            && (is_called(metric->key, text, length) || is_called(metric->alias, text, length))) {
            demand->metric = metric;
        }
        im_buffer_separate(&keys, im_metric_at(declared, i + 1) ? ", " : " or ");
        im_buffer_puts(&keys, metric->key);
    }
    if (!demand->metric) {
        im_error_write(err, "--%s: \"%s\" is not %s; %s %s", kinds[demand->kind].option, text,
                       kinds[demand->kind].example, kinds[demand->kind].verb, keys.data);
    }
    im_buffer_free(&keys);
    return demand->metric != NULL;
}

static bool parse_number(im_option option, const char *text, double *number, im_error *err)
{
    json_t *value = im_option_parse(&option, text, err);
    bool ok = value != NULL;
    *number = json_number_value(value);
    json_decref(value);
    return ok;
}

static bool parse_allowance(const char *text, im_demand *demand, im_error *err)
{
    im_better better = demand->metric->better;
    return parse_number((im_option){.type = IM_OPTION_PERCENT}, text, &demand->bound, err)
        && (better != IM_NEITHER_IS_BETTER
            || im_fail(err, "this version knows no way in which it is worse; use --limit or "
                            "--at-least"))
        && (better == IM_LOWER_IS_BETTER || demand->bound < 1
            || im_fail(err, "it cannot fall by more than 100%%; allow less"));
}

/* A share is a fraction or a percentage, and a plain number may be followed by its unit. */
static bool parse_bound(const char *text, im_demand *demand, im_error *err)
{
    const im_unit *unit = demand->metric->unit;
    bool is_share = im_str_equal(unit->name, im_unit_share.name);
    bool plain = unit->typed == IM_OPTION_NUMBER;
    bool negative = demand->metric->is_signed && *text == '-';
    text += negative;
    const char *suffix = unit == &im_unit_per_second ? "/s" : unit->name;
    char *number = im_str_copy_n(
        text, strlen(text) - (plain && im_str_ends(text, suffix) ? strlen(suffix) : 0));
    const im_option option = {.type =
                                  is_share && strchr(text, '%') ? IM_OPTION_PERCENT : unit->typed,
                              .least = !plain,
                              .most = is_share};
    bool ok = parse_number(option, number, &demand->bound, err);
    demand->bound /= negative ? -unit->size : unit->size;
    free(number);
    return ok;
}

static bool add_demand(im_demand_kind kind, const char *text, const im_metric *const *declared,
                       im_gate *gate, im_error *err)
{
    im_demand demand = {.kind = kind};
    if (gate->demand_count == IM_MOST_DEMANDS) {
        return im_fail(err, "a gate has at most %d bounds; give fewer", IM_MOST_DEMANDS);
    }
    if (!find_metric(text, declared, &demand, err)) {
        return false;
    }
    if (!(kind == IM_NO_WORSE ? parse_allowance : parse_bound)(strchr(text, '=') + 1, &demand,
                                                               err)) {
        return im_error_context(err, "--%s %s", kinds[kind].option, demand.metric->key);
    }
    gate->demands[gate->demand_count++] = demand;
    return true;
}

bool im_gate_from_spec(const im_spec *spec, const im_metric *const *declared, im_gate *gate,
                       im_error *err)
{
    const json_t *allowances = json_object_get(spec->values, "fail_if_slower");
    *gate = (im_gate){.same_outputs = im_json_flag(spec->values, "fail_if_different")};
    for (size_t i = 0; i < json_array_size(allowances); i++) {
        double ratio = 1 + json_number_value(json_array_get(allowances, i));
        gate->most_ratio = i ? fmin(gate->most_ratio, ratio) : ratio;
    }
    bool ok = true;
    for (im_demand_kind kind = 0; kind < IM_COUNT(kinds); kind++) {
        const json_t *texts = json_object_get(spec->values, kinds[kind].key);
        for (size_t i = 0; ok && i < json_array_size(texts); i++) {
            ok = add_demand(kind, json_string_value(json_array_get(texts, i)), declared, gate, err);
        }
    }
    return ok;
}

bool im_gate_is_set(const im_gate *gate)
{
    return gate->most_ratio > 0 || gate->same_outputs || gate->demand_count;
}

const char *im_gate_relative_option(const im_gate *gate)
{
    for (size_t i = 0; i < gate->demand_count; i++) {
        if (gate->demands[i].kind == IM_NO_WORSE) {
            return kinds[IM_NO_WORSE].option;
        }
    }
    return gate->most_ratio > 0 ? "fail-if-slower"
         : gate->same_outputs   ? "fail-if-different"
                                : NULL;
}
