#include "unit.h"

#include "workload/stream/figures.h"

enum {
    CHUNKS = 40
};

/* One process, whose chunks last a millisecond each. */
static im_group *conclude(const double *ms, size_t count)
{
    const im_chunks chunks = {.port.rate = 1000, .chunk = 1, .count = CHUNKS};
    im_group *group = im_group_create("");
    im_case *record = im_group_add_case(group, "a", "stream", NULL);
    im_series *series = &im_case_add_repeat(record)->whole;
    for (size_t i = 0; i < count; i++) {
        *IM_PUSH(series->samples_ns, series->sample_count) = 1e6 * ms[i];
    }
    record->summary.sample_count = count;
    im_json_child_object(record->details, "stream");
    im_stream_figures(&chunks, 0, record);
    return group;
}

TEST(a_slow_chunk_makes_those_behind_it_late_until_the_recording_ends)
{
    double ms[2 * CHUNKS];
    for (size_t i = 0; i < IM_COUNT(ms); i++) {
        ms[i] = 0.5;
    }
    /* It is 1.2 ms late, and the next two 0.7 and 0.2. */
    ms[15] = 2.2;
    ms[CHUNKS - 1] = 9;
    im_group *group = conclude(ms, IM_COUNT(ms));
    assert_float_equal(im_case_value(group->cases, "missed_deadlines"), 4.0 / 80, 1e-9);
    assert_float_equal(im_case_value(group->cases, "time_growth"), 1, 1e-9);
    assert_false(im_case_has_warning(group->cases, "time_grows"));
    im_group_free(group);
}

TEST(time_that_grows_is_warned_of)
{
    double ms[CHUNKS];
    for (size_t i = 0; i < IM_COUNT(ms); i++) {
        ms[i] = 0.01 * (double)(i + 1);
    }
    im_group *group = conclude(ms, IM_COUNT(ms));
    assert_float_equal(im_case_value(group->cases, "missed_deadlines"), 0, 0);
    assert_float_equal(im_case_value(group->cases, "time_growth"), 35.5 / 5.5, 1e-6);
    assert_true(im_case_has_warning(group->cases, "time_grows"));
    im_group_free(group);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_slow_chunk_makes_those_behind_it_late_until_the_recording_ends),
        cmocka_unit_test(time_that_grows_is_warned_of),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
