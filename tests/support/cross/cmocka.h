/* As much of cmocka as tests/engine/test_processor.c uses, for a target that has no build of it.
 * The first assertion that fails ends the program. */
#pragma once

#include <stdio.h>
#include <stdlib.h>

enum {
    ASSERTION_FAILED = 3 /* the exit code by which tools/cross.sh tells that from a crash */
};

struct CMUnitTest {
    const char *name;
    void (*run)(void **state);
};

static inline void check(int holds, const char *claim, const char *file, int line)
{
    if (!holds) {
        fprintf(stderr, "%s:%d: not true: %s\n", file, line, claim);
        exit(ASSERTION_FAILED);
    }
}

static inline int run_tests(const struct CMUnitTest *tests, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        fprintf(stderr, "  %s\n", tests[i].name);
        tests[i].run(NULL);
    }
    return 0;
}

#define assert_true(claim) check(!!(claim), #claim, __FILE__, __LINE__)
#define assert_false(claim) assert_true(!(claim))
#define assert_int_equal(a, b) assert_true((a) == (b))
#define cmocka_unit_test(test) {#test, test}
#define cmocka_run_group_tests(tests, setup, teardown)                                             \
    run_tests(tests, sizeof(tests) / sizeof *(tests))
