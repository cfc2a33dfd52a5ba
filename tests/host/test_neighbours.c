/* The machine's count of busy ticks is made up; this process's own time is real. */
#include "unit.h"

#include "host/capacity.h"
#include "host/clock.h"
#include "host/neighbours.h"

#include <math.h>
#include <sys/wait.h>
#include <unistd.h>

static double busy_ticks;

double im_capacity_busy_ticks(const char *root)
{
    (void)root;
    return busy_ticks;
}

static double load_after(double ticks_on_each_core, double elapsed_ns)
{
    busy_ticks = 1000;
    double before_ns = im_neighbours_cpu_ns();
    busy_ticks += ticks_on_each_core * (double)sysconf(_SC_NPROCESSORS_ONLN);
    return im_neighbours_load(before_ns, elapsed_ns);
}

TEST(the_load_is_a_share_of_all_cores)
{
    double second = (double)sysconf(_SC_CLK_TCK);
    assert_true(load_after(25 * second, 100e9) == 0.25);
    assert_true(load_after(200 * second, 100e9) == 1);
    assert_true(load_after(-second, 100e9) == 0);
    assert_true(isnan(load_after(1, 50e6)));
    assert_true(isnan(load_after(NAN, 100e9)));
}

static void spend(int64_t ns)
{
    for (int64_t end = im_clock_cpu_ns() + ns; im_clock_cpu_ns() < end;) {
    }
}

TEST(our_own_time_and_our_childrens_is_left_out)
{
    busy_ticks = 1000;
    double before_ns = im_neighbours_cpu_ns();
    pid_t child = fork();
    spend(50000000);
    if (child == 0) {
        _exit(0);
    }
    assert_int_equal(waitpid(child, NULL, 0), child);
    assert_true(before_ns - im_neighbours_cpu_ns() > 90e6);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_load_is_a_share_of_all_cores),
        cmocka_unit_test(our_own_time_and_our_childrens_is_left_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
