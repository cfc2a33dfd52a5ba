#include "unit.h"

#include "analysis/analysis.h"
#include "base/memory.h"
#include "workload/pipeline/choice.h"

#include <string.h>

/* Every third call takes the slow time. */
typedef struct {
    double fast_ns;
    double slow_ns;
} placement;

static im_group *measured(const placement *placements, size_t count)
{
    im_group *group = im_group_create("");
    group->threshold = 0.02;
    group->level = 0.95;
    for (size_t i = 0; i < count; i++) {
        im_case *record = im_group_add_case(group, (char[]){(char)('a' + i), 0}, "placement", NULL);
        im_repeat *repeat = im_case_add_repeat(record);
        for (size_t call = 0; call < 90; call++) {
            *IM_PUSH(repeat->whole.samples_ns, repeat->whole.sample_count) =
                (call % 3 ? placements[i].fast_ns : placements[i].slow_ns) + (double)(call % 7);
        }
        *IM_PUSH(repeat->slices, repeat->slice_count) = (im_slice){0, 90, 0};
        if (placements[i].fast_ns == 0) {
            im_case_fail(record, IM_STATUS_FAILED, "absent");
        }
    }
    im_analyse_group(group);
    return group;
}

static void check_choice(placement first, placement second, size_t winner, const char *reason)
{
    im_group *group = measured((placement[]){first, second}, 2);
    assert_int_equal(im_pipeline_choose(group), winner);
    assert_non_null(strstr(im_json_text(group->details, "reason", ""), reason));
    im_group_free(group);
}

static void the_fastest_steady_placement_wins(void **state)
{
    (void)state;
    check_choice((placement){9000, 9000}, (placement){8000, 8000}, 1, "fastest");
    check_choice((placement){9000, 9000}, (placement){8900, 8900}, 0, "not clearly faster");
    check_choice((placement){0, 0}, (placement){8000, 8000}, 1, "fastest");
    check_choice((placement){0, 0}, (placement){0, 0}, SIZE_MAX, "");
}

static void two_modes_lose_unless_far_ahead(void **state)
{
    (void)state;
    check_choice((placement){4000, 8000}, (placement){9000, 9000}, 1, "a is unsteady");
    check_choice((placement){9000, 9000}, (placement){4000, 20000}, 0, "b is unsteady");
    check_choice((placement){9000, 9000}, (placement){1000, 3000}, 1, "fastest");
    check_choice((placement){9000, 9000}, (placement){5000, 6000}, 1, "fastest");
    check_choice((placement){9000, 9000}, (placement){7000, 8500}, 0, "b is unsteady");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_fastest_steady_placement_wins),
        cmocka_unit_test(two_modes_lose_unless_far_ahead),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
