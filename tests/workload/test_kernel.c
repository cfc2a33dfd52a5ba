#include "unit.h"

#include "engine/add/add.h"
#include "engine/checker/check.h"
#include "engine/checker/draw.h"
#include "engine/checker/formula.h"
#include "host/shared.h"
#include "workload/kernel/bandwidth.h"
#include "workload/kernel/outside_clock.h"
#include "workload/kernel/score.h"

#include <math.h>
#include <sys/mman.h>

static double evaluate(const char *text, im_error *err)
{
    json_t *names = json_pack("{si si}", "m", 3, "k_2", 5);
    json_t *formula = json_string(text);
    double value = 0;
    bool ok = im_formula_evaluate(formula, names, &value, err);
    json_decref(formula);
    json_decref(names);
    return ok ? value : NAN;
}

TEST(formulas)
{
    static const char *const bad[] = {"", "m +", "(m", "m m", "n", "1 / (m - 3)", "2^3", "-1"};
    im_error err = {0};
    assert_true(evaluate(" 4 * (m*k_2 + 1) - 6 / m / 2 ", &err) == 63);
    for (size_t i = 0; i < IM_COUNT(bad); i++) {
        assert_true(isnan(evaluate(bad[i], &err)));
    }
    char deep[1000] = "";
    memset(deep, '(', sizeof deep - 1);
    evaluate(deep, &err);
    assert_contains(err.message, "nested too deeply");
}

TEST(inputs_are_fresh_and_uniform_and_the_tolerance_is_exact)
{
    enum {
        N = 600001
    };
    im_problem problem;
    im_layout layout;
    im_error err = {0};
    assert_true(im_problem_open(IM_VECTOR_ADD, &problem, &err));
    assert_true(im_problem_layout(&problem, &(im_shape){1, {N}}, &layout, NULL, &err));
    im_trial trial = {&problem, &layout, im_alloc(layout.input_bytes, 1),
                      im_alloc(layout.output_bytes, 1), .threads = 2};
    float *x = (float *)(trial.inputs + layout.operands[0].offset);
    float *y = (float *)(trial.inputs + layout.operands[1].offset);
    float *out = (float *)(trial.outputs + layout.operands[2].offset);
    assert_true(im_trial_draw(&trial, &err));
    im_add_plain(x, y, out, N);
    assert_true(im_trial_check_values(&trial, &(bool){false}, &err)
                && im_trial_check_guards(&trial, &err));

    float *former = im_memdup(x, N * sizeof *x);
    size_t tenths[10] = {0};
    size_t repeated = 0;
    assert_true(im_trial_draw(&trial, &err));
    for (size_t i = 0; i < N; i++) {
        assert_true(x[i] >= 0 && x[i] < 1 && isnan(out[i]));
        tenths[(size_t)(10.0 * x[i])]++;
        repeated += x[i] == former[i] || x[i] == y[i] || x[i] == x[(i + (1 << 18)) % N];
    }
    assert_true(repeated < 20);
    for (size_t i = 0; i < 10; i++) {
        assert_true(fabs((double)tenths[i] - N / 10.0) < 2000);
    }

    for (size_t i = 0; i < N; i++) {
        out[i] = (float)((x[i] + y[i]) * (1 + 0.98e-5));
    }
    assert_true(im_trial_check_values(&trial, &(bool){false}, &err));
    x[300000] = y[300000] = x[5] = y[5] = 0.5F;
    out[300000] = out[5] = 1.0000102F;
    assert_false(im_trial_check_values(&trial, &(bool){false}, &err));
    assert_contains(err.message, "out[5] is 1.00001025 but should be 1; 2 of 600001");
    free(former);
    free(trial.inputs);
    free(trial.outputs);
    im_problem_free(&problem);
}

#if defined(__linux__)
TEST(sealed_inputs_cannot_be_mapped_for_writing)
{
    im_shared area = {0};
    im_error err = {0};
    assert_true(im_shared_create(100, true, &area, &err));
    area.data[99] = 1;
    assert_true(mmap(NULL, 100, PROT_WRITE, MAP_SHARED, area.descriptor, 0) == MAP_FAILED);
    im_shared_free(&area);
}
#endif

/* Repeats the reading for as long as it is doubted. The usual excess is 100 microseconds. */
static im_claim_status judge(im_claim_record *record, double claimed_ms, double outside_ms,
                             double queued_ms)
{
    const im_clock_reading reading = {1e6 * claimed_ms, 1e6 * outside_ms, 1e6 * queued_ms};
    im_claim_status status = IM_CLAIM_DOUBTFUL;
    while (status == IM_CLAIM_DOUBTFUL) {
        status = im_outside_judge(record, reading, 100e3);
    }
    return status;
}

TEST(a_claim_counts_only_if_the_outside_clock_confirms_it)
{
    im_claim_record h[6] = {0};
    assert_int_equal(judge(&h[0], 10, 10.2, 0), IM_CLAIM_CONFIRMED);
    assert_true(h[0].counted_ns == 10e6);
    assert_int_equal(judge(&h[1], 11, 10, 0), IM_CLAIM_FALSE);
    assert_int_equal(judge(&h[2], 5, 10, 0), IM_CLAIM_FALSE);
    /* A small lie, and one hidden behind a busy machine, gain nothing. */
    assert_int_equal(judge(&h[3], 9.5, 10.1, 0), IM_CLAIM_REPLACED);
    assert_int_equal(judge(&h[4], 1, 10.1, 9), IM_CLAIM_REPLACED);
    assert_true(fabs(h[3].counted_ns - 10e6) < 1 && fabs(h[4].counted_ns - 10e6) < 1);
    /* Seven stalls in a row are forgiven. */
    for (int i = 0; i < 7; i++) {
        assert_int_equal(im_outside_judge(&h[5], (im_clock_reading){1e6, 50e6, 0}, 100e3),
                         IM_CLAIM_DOUBTFUL);
    }
    assert_int_equal(judge(&h[5], 1, 1.1, 0), IM_CLAIM_CONFIRMED);
}

TEST(scores_and_limits)
{
    assert_true(im_score(2, 5) == 25 && im_score(9, 5) == 100 && im_score(0.5, 5) == 0);
    assert_true(im_score(1.01, 0.8) == 100 && im_score(1, 0.8) == 0 && im_score(NAN, 5) == 0);
    const im_bandwidth_limit limit = {40, 32e6, 2000};
    assert_true(im_bandwidth_is_possible(limit, 3e9, 3e9 / 60));
    assert_false(im_bandwidth_is_possible(limit, 3e9, 3e9 / 400));
    assert_true(im_bandwidth_is_possible(limit, 12e6, 12e6 / 400));
    assert_false(im_bandwidth_is_possible(limit, 12e6, 1000));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(formulas),
        cmocka_unit_test(inputs_are_fresh_and_uniform_and_the_tolerance_is_exact),
#if defined(__linux__)
        cmocka_unit_test(sealed_inputs_cannot_be_mapped_for_writing),
#endif
        cmocka_unit_test(a_claim_counts_only_if_the_outside_clock_confirms_it),
        cmocka_unit_test(scores_and_limits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
