#include "unit.h"

#include "base/memory.h"
#include "base/random.h"
#include "stats/ratio.h"
#include "stats/shape.h"
#include "stats/summary.h"

#include <math.h>

TEST(critical_values_are_scipys)
{
    /* scipy.stats.t.ppf((1 + level) / 2, freedom) */
    static const struct {
        double level;
        size_t freedom;
        double t;
    } known[] = {{0.95, 1, 12.7062047}, {0.95, 2, 4.3026527},  {0.95, 4, 2.7764451},
                 {0.98, 5, 3.3649300},  {0.99, 30, 2.7499957}, {0.95, 1000, 1.9623391}};
    for (size_t i = 0; i < IM_COUNT(known); i++) {
        assert_true(fabs(im_student_critical(known[i].level, known[i].freedom) - known[i].t)
                    < 1e-6);
    }
}

TEST(verdicts_follow_the_interval_and_the_threshold)
{
    static const struct {
        im_ratio estimate;
        im_verdict verdict;
    } known[] = {
        {{1.03, 1.001, 1.06}, IM_SLOWER},         {{0.97, 0.95, 0.999}, IM_FASTER},
        {{1.01, 1.005, 1.015}, IM_SAME},          {{1.0, 0.97, 1.03}, IM_INCONCLUSIVE},
        {{1.015, 1.005, 1.025}, IM_INCONCLUSIVE}, {{1.5, 0.9, 2.5}, IM_INCONCLUSIVE},
        {{2, NAN, NAN}, IM_INCONCLUSIVE},
    };
    for (size_t i = 0; i < IM_COUNT(known); i++) {
        assert_int_equal(im_ratio_verdict(known[i].estimate, 0.02), known[i].verdict);
    }
}

enum {
    COUNT = 600
};

static void draw(double *values, uint64_t seed, double spread, double slow_share)
{
    im_random random = {seed};
    for (size_t i = 0; i < COUNT; i++) {
        values[i] = exp(spread * im_random_normal(&random))
                  * (im_random_uniform(&random) < slow_share ? 1.5 : 1);
    }
}

TEST(two_modes_are_told_from_a_wide_heap_and_from_a_tail)
{
    double values[COUNT];
    im_modes modes = {0};
    for (uint64_t seed = 0; seed < 50; seed++) {
        draw(values, seed, 0.3, 0);
        assert_true(im_stats_drift(values, COUNT) == 0);
        im_stats_sort(values, COUNT);
        assert_false(im_stats_two_modes(values, COUNT, &modes));

        draw(values, seed, 0.02, 0.04);
        im_stats_sort(values, COUNT);
        assert_false(im_stats_two_modes(values, COUNT, &modes));

        draw(values, seed, 0.02, 0.3);
        im_stats_sort(values, COUNT);
        assert_true(im_stats_two_modes(values, COUNT, &modes));
        assert_true(fabs(modes.slow / modes.fast - 1.5) < 0.02
                    && fabs(modes.slow_share - 0.3) < 0.07);
    }
}

TEST(drift_is_the_change_between_the_outer_thirds)
{
    double values[COUNT];
    draw(values, 0, 0.01, 0);
    for (size_t i = 0; i < COUNT; i++) {
        values[i] *= pow(1.2, 1.5 * (double)i / COUNT);
    }
    assert_true(fabs(im_stats_drift(values, COUNT) - 0.2) < 0.01);
}

TEST(selecting_a_percentile_gives_what_sorting_does)
{
    im_random random = {0};
    for (size_t count = 1; count <= 200; count++) {
        double values[200];
        double sorted[200];
        uint64_t kinds = 1 + im_random_below(&random, 2 * count);
        for (size_t i = 0; i < count; i++) {
            sorted[i] = values[i] = (double)im_random_below(&random, kinds);
        }
        im_stats_sort(sorted, count);
        for (int percent = 0; percent <= 100; percent++) {
            assert_true(im_stats_select(values, count, percent * 37 % 101 / 100.0)
                        == im_stats_percentile(sorted, count, percent * 37 % 101 / 100.0));
        }
    }
    assert_true(isnan(im_stats_select(NULL, 0, 0.5)));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(critical_values_are_scipys),
        cmocka_unit_test(verdicts_follow_the_interval_and_the_threshold),
        cmocka_unit_test(two_modes_are_told_from_a_wide_heap_and_from_a_tail),
        cmocka_unit_test(drift_is_the_change_between_the_outer_thirds),
        cmocka_unit_test(selecting_a_percentile_gives_what_sorting_does),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
