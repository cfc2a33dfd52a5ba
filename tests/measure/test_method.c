#include "simulation.h"

static const im_method defaults = {.precision = 0.01, .threshold = 0.02};
static const target ten_ms[] = {{.call_ns = 10e6}, {.call_ns = 10e6}};

static bool warns(const im_case *record, const char *code)
{
    bool found = false;
    for (size_t i = 0; i < json_array_size(record->warnings); i++) {
        found |= strcmp(im_json_text(json_array_get(record->warnings, i), "code", ""), code) == 0;
    }
    return found;
}

enum {
    TRIALS = 400
};

typedef struct {
    size_t covered;
    size_t verdicts[IM_SLOWER + 1];
} tally;

static tally run_trials(weather conditions, double ratio, im_method method)
{
    const target targets[] = {{.call_ns = 10e6}, {.call_ns = 10e6 * ratio}};
    tally counts = {0};
    for (method.seed = 0; method.seed < TRIALS; method.seed++) {
        begin(conditions, method.seed);
        im_group *group = simulate(targets, 2, method);
        im_comparison comparison = group->cases[1].comparison;
        counts.covered += comparison.estimate.low <= ratio && ratio <= comparison.estimate.high;
        counts.verdicts[comparison.verdict]++;
        im_group_free(group);
    }
    return counts;
}

static const weather climates[] = {
    {.jitter = 0.02},
    {.jitter = 0.02, .drift = 0.03},
    {.jitter = 0.02, .bursts = 0.4},
    {.jitter = 0.01, .offset = 0.007},
    {.jitter = 0.01, .offset = 0.015},
    {.jitter = 0.02, .cores = 0.5},
    {.jitter = 0.02, .offset = 0.01, .drift = 0.02, .bursts = 0.3, .switched = 0.28},
};

TEST(intervals_cover_the_truth_though_runs_stop_on_their_width)
{
    size_t covered = 0;
    for (size_t i = 0; i < IM_COUNT(climates); i++) {
        tally counts = run_trials(climates[i], 1, defaults);
        covered += counts.covered;
        /* Three standard errors below 95%. */
        assert_true(counts.covered >= TRIALS * 92 / 100);
        assert_true(counts.verdicts[IM_FASTER] + counts.verdicts[IM_SLOWER] <= TRIALS / 100);
        assert_true(counts.verdicts[IM_SAME] >= TRIALS * 80 / 100);
    }
    assert_true(covered >= IM_COUNT(climates) * TRIALS * 95 / 100);
}

TEST(given_repeats_get_a_plain_95_percent_interval)
{
    im_method method = defaults;
    method.iterations = 20;
    size_t covered = run_trials(climates[4], 1.3, method).covered;
    assert_true(covered >= TRIALS * 92 / 100 && covered <= TRIALS * 98 / 100);
}

TEST(five_percent_is_found_in_either_order)
{
    const weather worst = climates[IM_COUNT(climates) - 1];
    assert_true(run_trials(worst, 1.05, defaults).verdicts[IM_SLOWER] >= TRIALS * 98 / 100);
    assert_true(run_trials(worst, 1 / 1.05, defaults).verdicts[IM_FASTER] >= TRIALS * 98 / 100);
}

TEST(steady_drift_and_switching_leave_no_trace_in_the_ratio)
{
    begin((weather){.drift = 0.2, .switched = 0.28}, 0);
    im_group *group = simulate((const target[]){{.call_ns = 10e6}, {.call_ns = 20e6}}, 2, defaults);
    assert_true(fabs(group->cases[1].comparison.estimate.ratio / 2 - 1) < 0.003);
    assert_true(warns(&group->cases[0], "drift"));
    assert_int_equal(world.most_awake, 1);
    assert_true(group->cases[1].outputs.compared);
    im_group_free(group);
}

TEST(warm_up_outlasts_a_steady_slow_start_in_every_process)
{
    for (int slow_ms = 50; slow_ms <= 150; slow_ms += 50) {
        begin((weather){0}, 0);
        im_group *group =
            simulate(&(target){.call_ns = 1e6, .slow_start_ns = slow_ms * 1e6}, 1, defaults);
        assert_true(group->cases[0].repeat_count > 1);
        assert_true(group->cases[0].summary.max_ns == 1e6);
        assert_int_equal(json_array_size(group->cases[0].warnings), 0);
        im_group_free(group);
    }
}

TEST(warm_up_that_never_settles_is_capped_and_named)
{
    begin((weather){0}, 0);
    im_group *group = simulate(&(target){.call_ns = 10e6, .speeding_up = 0.3}, 1, defaults);
    assert_true(warns(&group->cases[0], "unsettled"));
    assert_true(world.now < 5e9);
    im_group_free(group);
}

TEST(a_run_stops_on_precision_or_else_on_its_budget)
{
    begin((weather){.jitter = 0.005}, 0);
    im_group *calm = simulate(ten_ms, 2, defaults);
    assert_string_equal(calm->stopped_by, "precision");
    assert_true(world.now < 5e9);
    im_group_free(calm);

    begin((weather){.offset = 0.2}, 0);
    im_group *wild = simulate(ten_ms, 2, defaults);
    assert_string_equal(wild->stopped_by, "budget");
    assert_true(world.now > 19e9 && world.now < 21e9);
    assert_true(warns(&wild->cases[1], "noise"));
    im_group_free(wild);
}

TEST(the_budget_cuts_neither_given_counts_nor_the_least_repeats)
{
    im_method method = defaults;
    method.budget_ns = 1;
    begin((weather){.jitter = 0.01}, 0);
    im_group *least = simulate(ten_ms, 2, method);
    assert_int_equal(least->cases[1].comparison.repeat_count, 5);
    im_group_free(least);

    method = (im_method){.budget_ns = 1, .iterations = 37, .warmup_given = true, .warmup_calls = 9};
    for (size_t count = 1; count <= 2; count++) {
        im_group *given = simulate(ten_ms, count, method);
        assert_int_equal(given->cases[0].repeat_count, count == 1 ? 1 : 5);
        assert_int_equal(given->cases[0].repeats[0].whole.sample_count, 37);
        assert_int_equal(given->cases[0].repeats[0].warmup_calls, 9);
        im_group_free(given);
    }
}

TEST(calls_too_short_for_the_clock_are_batched)
{
    begin((weather){0}, 0);
    im_group *group = simulate((const target[]){{.call_ns = 100}, {.call_ns = 1e5}}, 2, defaults);
    assert_int_equal(group->cases[0].calls_per_sample, 25);
    assert_int_equal(group->cases[1].calls_per_sample, 1);
    assert_true(fabs(group->cases[1].comparison.estimate.ratio - 1000) < 1e-6);
    im_group_free(group);
}

TEST(a_paced_run_is_not_warmed_again)
{
    im_method method = defaults;
    method.interval_ns = 5e6;
    begin((weather){0}, 0);
    im_group *group = simulate(ten_ms, 2, method);
    assert_int_equal(world.untimed_calls, 0);
    assert_true(warns(&group->cases[0], "interval_missed"));
    im_group_free(group);
}

TEST(a_group_too_large_for_memory_runs_in_waves_with_the_reference)
{
    const target targets[] = {{.call_ns = 1e6}, {.call_ns = 2e6}, {.call_ns = 3e6},
                              {.call_ns = 4e6}, {.call_ns = 5e6}, {.call_ns = 6e6}};
    begin((weather){.drift = 0.01}, 0);
    world.room_for = 3;
    im_group *group = simulate(targets, IM_COUNT(targets), defaults);
    assert_int_equal(world.most_alive, 3);
    for (size_t i = 1; i < IM_COUNT(targets); i++) {
        assert_int_equal(group->cases[i].comparison.repeat_count, group->cases[0].repeat_count);
        assert_true(fabs(group->cases[i].comparison.estimate.ratio / (double)(i + 1) - 1) < 0.001);
    }
    im_group_free(group);
}

TEST(compared_cases_go_over_every_input_set_equally_often)
{
    const target targets[] = {{.call_ns = 5e6}, {.call_ns = 40e6}};
    im_method method = defaults;
    method.whole_passes = true;
    for (size_t sets = 3; sets <= 61; sets += 58) {
        begin((weather){.jitter = 0.02}, 0);
        world.inputs.count = sets;
        im_group_free(simulate(targets, 2, method));
        assert_true(world.uses[0][0] > 0);
        for (size_t set = 0; set < sets; set++) {
            assert_int_equal(world.uses[0][set], world.uses[0][0]);
            assert_int_equal(world.uses[1][set], world.uses[0][0]);
        }
    }
}

TEST(when_the_reference_crashes_the_others_go_on)
{
    const target targets[] = {
        {.call_ns = 10e6, .crash_after = 40}, {.call_ns = 10e6}, {.call_ns = 30e6}};
    begin((weather){0}, 0);
    im_group *group = simulate(targets, 3, defaults);
    assert_int_equal(group->cases[0].status, IM_STATUS_CRASHED);
    assert_true(group->cases[0].summary.sample_count > 0);
    assert_ptr_equal(im_group_reference(group), &group->cases[1]);
    assert_false(group->cases[2].outputs.compared);
    assert_true(fabs(group->cases[2].comparison.estimate.ratio - 3) < 1e-6);
    im_group_free(group);
}

TEST(an_interruption_keeps_the_samples_so_far)
{
    begin((weather){.jitter = 0.01}, 0);
    world.interrupt_at = 2.5e9;
    im_group *group = simulate(ten_ms, 2, defaults);
    assert_string_equal(group->stopped_by, "interrupt");
    assert_true(world.now < 2.7e9);
    assert_true(group->cases[1].comparison.repeat_count >= 2);
    im_group_free(group);
}

TEST(an_interruption_ends_a_long_warm_up)
{
    im_method method = defaults;
    method.warmup_given = true;
    method.warmup_ns = 60e9;
    begin((weather){0}, 0);
    world.interrupt_at = 1e9;
    im_group *group = simulate(ten_ms, 2, method);
    assert_true(world.now < 1.1e9);
    im_group_free(group);
}

/* A short call fits in a turn and a long one does not, so their medians are not comparable. */
TEST(waits_for_a_core_are_in_the_percentiles_and_not_in_the_ratio)
{
    begin((weather){.jitter = 0.01, .crowd = 2}, 0);
    im_group *group = simulate((const target[]){{.call_ns = 1e6}, {.call_ns = 3e6}}, 2, defaults);
    const im_case *slower = &group->cases[1];
    assert_true(slower->summary.p50_ns / group->cases[0].summary.p50_ns > 8);
    assert_true(fabs(slower->comparison.estimate.ratio / 3 - 1) < 0.01);
    assert_true(fabs(im_case_figure(slower, "mean")->change.estimate.ratio / 3 - 1) < 0.01);
    assert_true(fabs(slower->waiting.p50_ns / 6e6 - 1) < 0.01);
    assert_true(warns(slower, "crowded"));
    im_group_free(group);
}

static const target threaded[] = {{.call_ns = 1e6, .threaded = true},
                                  {.call_ns = 3e6, .threaded = true}};

TEST(the_waits_of_several_threads_widen_the_interval)
{
    begin((weather){.jitter = 0.01, .crowd = 2}, 0);
    im_group *group = simulate(threaded, 2, defaults);
    im_ratio found = group->cases[1].comparison.estimate;
    assert_true(found.ratio > 8 && found.low < 3.1);
    assert_true(warns(&group->cases[1], "crowded"));
    im_group_free(group);
}

TEST(crowded_rounds_are_left_out_when_enough_are_clear)
{
    begin((weather){.jitter = 0.01, .crowd = 2}, 0);
    world.crowd_until = 3e9;
    im_group *group = simulate(threaded, 2, defaults);
    im_ratio found = group->cases[1].comparison.estimate;
    assert_true(found.low > 2.9 && found.high < 3.1);
    im_group_free(group);
}

TEST(a_run_that_must_overrun_says_so_after_one_repeat)
{
    im_method method = defaults;
    method.budget_ns = 2e9;
    begin((weather){0}, 0);
    im_group_free(simulate(ten_ms, 2, method));
    assert_true(world.announced_ns == 0);

    im_group_free(simulate((const target[]){{.call_ns = 1e9}, {.call_ns = 1e9}}, 2, method));
    assert_true(world.announced_at < world.now / 3);
    assert_true(fabs(world.announced_ns / world.now - 1) < 0.3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(intervals_cover_the_truth_though_runs_stop_on_their_width),
        cmocka_unit_test(given_repeats_get_a_plain_95_percent_interval),
        cmocka_unit_test(five_percent_is_found_in_either_order),
        cmocka_unit_test(steady_drift_and_switching_leave_no_trace_in_the_ratio),
        cmocka_unit_test(warm_up_outlasts_a_steady_slow_start_in_every_process),
        cmocka_unit_test(warm_up_that_never_settles_is_capped_and_named),
        cmocka_unit_test(a_run_stops_on_precision_or_else_on_its_budget),
        cmocka_unit_test(the_budget_cuts_neither_given_counts_nor_the_least_repeats),
        cmocka_unit_test(calls_too_short_for_the_clock_are_batched),
        cmocka_unit_test(a_paced_run_is_not_warmed_again),
        cmocka_unit_test(a_group_too_large_for_memory_runs_in_waves_with_the_reference),
        cmocka_unit_test(compared_cases_go_over_every_input_set_equally_often),
        cmocka_unit_test(when_the_reference_crashes_the_others_go_on),
        cmocka_unit_test(an_interruption_keeps_the_samples_so_far),
        cmocka_unit_test(an_interruption_ends_a_long_warm_up),
        cmocka_unit_test(waits_for_a_core_are_in_the_percentiles_and_not_in_the_ratio),
        cmocka_unit_test(the_waits_of_several_threads_widen_the_interval),
        cmocka_unit_test(crowded_rounds_are_left_out_when_enough_are_clear),
        cmocka_unit_test(a_run_that_must_overrun_says_so_after_one_repeat),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
