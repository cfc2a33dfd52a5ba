/* tests/host/machines holds made-up machines, laid out as Linux shows real ones. */
#include "unit.h"

#include "host/capacity.h"
#include "host/system.h"

#include <math.h>

TEST(a_container_is_bound_by_its_parents_quota_and_its_own_memory)
{
    const char *root = "tests/host/machines/container";
    assert_true(im_capacity_cpu_quota(root) == 1.5);
    assert_int_equal(im_system_usable_cores(root, 8), 1);
    assert_int_equal(im_capacity_free_bytes(root), 800000000);
    assert_true(isnan(im_capacity_busy_ticks(root)));

    json_t *system = im_system_describe(root, 0);
    assert_string_equal(im_json_text(system, "cpu", ""), "Intel(R) Xeon(R) CPU @ 2.80GHz");
    assert_string_equal(json_string_value(json_array_get(json_object_get(system, "gpus"), 0)),
                        "Tesla T4");
    assert_false(im_json_flag(system, "on_battery"));
    json_decref(system);
}

TEST(an_arm_board_with_first_version_control_groups)
{
    const char *root = "tests/host/machines/board";
    assert_int_equal(im_system_usable_cores(root, 4), 3);
    assert_int_equal(im_system_usable_cores(root, 2), 2);
    assert_int_equal(im_capacity_free_bytes(root), 3000000ULL * 1024);
    assert_true(im_capacity_busy_ticks(root) == 4000 + 200 + 30);

    json_t *system = im_system_describe(root, 0);
    assert_string_equal(im_json_text(system, "cpu", ""), "Raspberry Pi 4 Model B");
    assert_string_equal(im_json_text(system, "os", ""), "Debian GNU/Linux 11");
    assert_true(im_json_flag(system, "on_battery"));
    json_decref(system);
}

TEST(a_machine_that_says_nothing_has_no_limits)
{
    assert_true(isinf(im_capacity_cpu_quota("tests/host/machines/absent")));
    assert_true(im_capacity_free_bytes("tests/host/machines/absent") > 0);
    assert_true(isnan(im_capacity_busy_ticks("tests/host/machines/absent")));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_container_is_bound_by_its_parents_quota_and_its_own_memory),
        cmocka_unit_test(an_arm_board_with_first_version_control_groups),
        cmocka_unit_test(a_machine_that_says_nothing_has_no_limits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
