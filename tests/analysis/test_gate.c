#include "simulation.h"

#include "analysis/gate.h"
#include "stats/looks.h"

enum {
    TRIALS = 300,
    FEW_TRIALS = 40,
};

static const im_method five_percent = {
    .precision = 0.01, .threshold = 0.02, .gate = {.most_ratio = 1.05}};
static const weather calm = {.jitter = 0.02, .offset = 0.01};
static const weather rough = {
    .jitter = 0.02, .offset = 0.01, .drift = 0.02, .bursts = 0.3, .switched = 0.28};

typedef struct {
    size_t outcomes[IM_GATE_FAILED + 1];
    size_t repeats;
    size_t out_of_budget;
} tally;

static im_gate_outcome judge(const im_gate *gate, im_group *group)
{
    im_result result = {.details = json_object(), .groups = &group, .group_count = 1};
    im_gate_outcome outcome = im_gate_judge(gate, &result);
    json_decref(result.details);
    return outcome;
}

static tally run_trials(weather conditions, double ratio)
{
    const target targets[] = {{.call_ns = 10e6}, {.call_ns = 10e6 * ratio}};
    im_method method = five_percent;
    tally counts = {0};
    for (method.seed = 0; method.seed < TRIALS; method.seed++) {
        begin(conditions, method.seed);
        im_group *group = simulate(targets, 2, method);
        counts.outcomes[judge(&method.gate, group)]++;
        counts.repeats += group->cases[0].repeat_count;
        counts.out_of_budget += strcmp(group->stopped_by, "budget") == 0;
        im_group_free(group);
    }
    return counts;
}

TEST(the_looks_spend_five_percent_wherever_they_end)
{
    double spent = 0;
    for (size_t repeats = IM_FIRST_LOOK; repeats < 1000; repeats++) {
        assert_true(fabs(spent + 1 - im_last_look_level(repeats) - 0.05) < 1e-12);
        spent += 1 - im_look_level(repeats);
    }
}

TEST(an_unchanged_model_passes_and_ten_percent_is_stopped)
{
    assert_true(run_trials(rough, 1).outcomes[IM_GATE_PASSED] >= TRIALS * 99 / 100);
    assert_true(run_trials(rough, 1.1).outcomes[IM_GATE_FAILED] >= TRIALS * 99 / 100);
}

TEST(a_clear_case_stops_at_the_first_look)
{
    assert_int_equal(run_trials((weather){.jitter = 0.02}, 1.5).repeats, TRIALS * IM_FIRST_LOOK);
}

TEST(at_the_limit_it_spends_the_budget_and_rarely_decides)
{
    tally counts = run_trials((weather){.jitter = 0.01, .offset = 0.01}, 1.05);
    assert_true(counts.outcomes[IM_GATE_UNDECIDED] >= TRIALS * 94 / 100);
    assert_int_equal(counts.out_of_budget, counts.outcomes[IM_GATE_UNDECIDED]);
}

TEST(a_limit_on_p99_waits_for_a_hundred_calls)
{
    const target slow[] = {{.call_ns = 50e6}, {.call_ns = 50e6}};
    im_method method = {.precision = 0.01,
                        .budget_ns = 60e9,
                        .gate = {.most_ratio = 1.05,
                                 .demands = {{IM_AT_MOST, &im_statistics[IM_P99], 1e3}},
                                 .demand_count = 1}};
    for (int enough = 1; enough >= 0; enough--) {
        begin((weather){0}, 0);
        im_group *group = simulate(slow, 2, method);
        assert_int_equal(group->cases[0].summary.sample_count >= 100, enough);
        assert_int_equal(judge(&method.gate, group), enough ? IM_GATE_PASSED : IM_GATE_UNDECIDED);
        im_group_free(group);
        method.budget_ns = 2e9;
    }
}

static bool warns(const im_case *record, const char *code, const char *words)
{
    for (size_t i = 0; i < json_array_size(record->warnings); i++) {
        const json_t *warning = json_array_get(record->warnings, i);
        if (strcmp(im_json_text(warning, "code", ""), code) == 0) {
            return strstr(im_json_text(warning, "message", ""), words) != NULL;
        }
    }
    return false;
}

static bool holds(im_ratio estimate, double truth)
{
    return estimate.low <= truth && truth <= estimate.high;
}

static size_t count_outcomes(const target targets[2], im_gate gate, im_gate_outcome wanted)
{
    im_method method = five_percent;
    size_t count = 0;
    method.gate = gate;
    for (method.seed = 0; method.seed < FEW_TRIALS; method.seed++) {
        begin(calm, method.seed);
        im_group *group = simulate(targets, 2, method);
        count += judge(&gate, group) == wanted;
        im_group_free(group);
    }
    return count;
}

static im_gate no_worse(im_statistic statistic, double share)
{
    return (im_gate){.demands = {{IM_NO_WORSE, &im_statistics[statistic], share}},
                     .demand_count = 1};
}

TEST(rare_slow_calls_fail_the_gate_though_the_median_is_the_same)
{
    const target spiky[] = {{.call_ns = 2e6}, {.call_ns = 2e6, .slow_every = 30, .slowness = 10}};
    assert_true(count_outcomes(spiky, five_percent.gate, IM_GATE_FAILED) >= FEW_TRIALS - 1);
    assert_true(count_outcomes(spiky, no_worse(IM_P99, 0.1), IM_GATE_FAILED) >= FEW_TRIALS - 1);
    assert_int_equal(count_outcomes(spiky, no_worse(IM_P50, 0.1), IM_GATE_PASSED), FEW_TRIALS);

    begin(calm, 0);
    im_group *group = simulate(spiky, 2, (im_method){.threshold = 0.02, .repeats = 30});
    assert_int_equal(group->cases[1].comparison.verdict, IM_SAME);
    assert_true(warns(&group->cases[1], "figures_disagree", "the mean is 1."));
    assert_true(warns(&group->cases[1], "figures_disagree", "p99 is "));
    im_group_free(group);
}

TEST(a_twin_passes_on_every_figure)
{
    const target twins[] = {{.call_ns = 2e6}, {.call_ns = 2e6}};
    const im_statistic gated[] = {IM_MEAN, IM_P99, IM_LOAD, IM_FIRST_CALL, IM_PEAK};
    for (size_t i = 0; i < IM_COUNT(gated); i++) {
        assert_int_equal(count_outcomes(twins, no_worse(gated[i], 0.1), IM_GATE_PASSED),
                         FEW_TRIALS);
    }
}

TEST(a_slower_load_fails_only_its_own_gate_and_is_named)
{
    const target targets[] = {{.call_ns = 2e6}, {.call_ns = 2e6, .extra_load_ns = 30e6}};
    assert_int_equal(count_outcomes(targets, no_worse(IM_LOAD, 0.4), IM_GATE_FAILED), FEW_TRIALS);
    assert_int_equal(count_outcomes(targets, no_worse(IM_LOAD, 0.6), IM_GATE_PASSED), FEW_TRIALS);
    begin(calm, 0);
    im_group *group = simulate(targets, 2, five_percent);
    assert_int_equal(judge(&five_percent.gate, group), IM_GATE_PASSED);
    assert_true(warns(&group->cases[1], "figures_disagree", "the load time is 1.50x"));
    im_group_free(group);
}

TEST(the_intervals_of_the_other_figures_hold_the_truth)
{
    const target targets[] = {{.call_ns = 4e6, .slow_every = 20, .slowness = 3},
                              {.call_ns = 6e6, .slow_every = 20, .slowness = 3}};
    const char *const keys[] = {"mean", "p99", "first"};
    const weather conditions = {.jitter = 0.05, .offset = 0.02};
    im_method method = {.threshold = 0.02, .repeats = 8, .iterations = 200};
    size_t held[IM_COUNT(keys)] = {0};
    size_t means_held = 0;
    for (method.seed = 0; method.seed < TRIALS; method.seed++) {
        begin(conditions, method.seed);
        im_group *group = simulate(targets, 2, method);
        for (size_t i = 0; i < IM_COUNT(keys); i++) {
            held[i] += holds(im_case_figure(&group->cases[1], keys[i])->change.estimate, 1.5);
        }
        const im_figure *mean = im_case_figure(group->cases, "mean");
        means_held += holds((im_ratio){mean->value, mean->low, mean->high},
                            4 * 1.1 * exp((0.05 * 0.05 + 0.02 * 0.02) / 2));
        im_group_free(group);
    }
    for (size_t i = 0; i < IM_COUNT(keys); i++) {
        assert_true(held[i] >= TRIALS * 92 / 100);
    }
    assert_true(means_held >= TRIALS * 92 / 100);
}

TEST(twins_are_rarely_said_to_disagree)
{
    const target twins[] = {{.call_ns = 10e6}, {.call_ns = 10e6}};
    im_method method = {.threshold = 0.02, .repeats = 6};
    size_t said = 0;
    for (method.seed = 0; method.seed < TRIALS; method.seed++) {
        begin(rough, method.seed);
        im_group *group = simulate(twins, 2, method);
        said += warns(&group->cases[1], "figures_disagree", "");
        im_group_free(group);
    }
    assert_true(said <= TRIALS * 2 / 100);
}

/* The last tenth of the sets take 61 times as long, and a pass 7 times. With many sets, the first
 * looks come before any of those has been timed. */
TEST(several_input_sets_are_compared_by_the_time_of_a_pass)
{
    for (size_t sets = 20; sets <= 2000; sets *= 10) {
        const target targets[] = {
            {.call_ns = 1e6}, {.call_ns = 1e6, .first_slow_set = sets / 10 * 9, .slowness = 61}};
        im_method method = five_percent;
        method.budget_ns = 300e9;
        begin(calm, sets);
        world.inputs.count = sets;
        im_group *group = simulate(targets, 2, method);
        assert_int_equal(judge(&method.gate, group), IM_GATE_FAILED);
        assert_int_equal(group->cases[1].comparison.verdict, IM_SLOWER);
        assert_true(holds(group->cases[1].comparison.estimate, 7));
        im_group_free(group);
    }
}

TEST(a_gate_does_not_pass_on_a_part_of_the_input_sets)
{
    const target twins[] = {{.call_ns = 1e6}, {.call_ns = 1e6}};
    im_method method = five_percent;
    method.repeats = 10;
    for (method.iterations = 9; method.iterations <= 10; method.iterations++) {
        begin((weather){0}, 0);
        world.inputs.count = 100;
        im_group *group = simulate(twins, 2, method);
        assert_int_equal(judge(&method.gate, group),
                         method.iterations == 10 ? IM_GATE_PASSED : IM_GATE_UNDECIDED);
        im_group_free(group);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_looks_spend_five_percent_wherever_they_end),
        cmocka_unit_test(an_unchanged_model_passes_and_ten_percent_is_stopped),
        cmocka_unit_test(a_clear_case_stops_at_the_first_look),
        cmocka_unit_test(at_the_limit_it_spends_the_budget_and_rarely_decides),
        cmocka_unit_test(a_limit_on_p99_waits_for_a_hundred_calls),
        cmocka_unit_test(rare_slow_calls_fail_the_gate_though_the_median_is_the_same),
        cmocka_unit_test(a_twin_passes_on_every_figure),
        cmocka_unit_test(a_slower_load_fails_only_its_own_gate_and_is_named),
        cmocka_unit_test(the_intervals_of_the_other_figures_hold_the_truth),
        cmocka_unit_test(twins_are_rarely_said_to_disagree),
        cmocka_unit_test(several_input_sets_are_compared_by_the_time_of_a_pass),
        cmocka_unit_test(a_gate_does_not_pass_on_a_part_of_the_input_sets),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
