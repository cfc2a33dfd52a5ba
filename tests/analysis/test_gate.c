#include "simulation.h"

#include "analysis/gate.h"
#include "stats/looks.h"

enum {
    TRIALS = 300
};

static const im_method five_percent = {
    .precision = 0.01, .threshold = 0.02, .gate = {.most_ratio = 1.05}};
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
    im_method method = {
        .precision = 0.01, .budget_ns = 60e9, .gate = {.most_ratio = 1.05, .limits = {[3] = 1e9}}};
    for (int enough = 1; enough >= 0; enough--) {
        begin((weather){0}, 0);
        im_group *group = simulate(slow, 2, method);
        assert_int_equal(group->cases[0].summary.sample_count >= 100, enough);
        assert_int_equal(judge(&method.gate, group), enough ? IM_GATE_PASSED : IM_GATE_UNDECIDED);
        im_group_free(group);
        method.budget_ns = 2e9;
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
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
