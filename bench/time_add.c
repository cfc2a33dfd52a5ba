/* Usage: time_add SIZE THREADS CALLS. Prints the median seconds of our vector add, on the memory
 * that `infermeter kernel` gives it. */
#include "engine/add/add.h"
#include "engine/checker/check.h"
#include "engine/checker/draw.h"
#include "host/clock.h"
#include "stats/summary.h"
#include "workload/kernel/arena.h"

#include <stdio.h>

static double median_seconds(const im_trial *trial, size_t calls)
{
    const im_operand *operands = trial->layout->operands;
    double *seconds = im_alloc(calls + 1, sizeof *seconds);
    for (size_t i = 0; i <= calls; i++) {
        int64_t start_ns = im_clock_ns();
        im_add_tuned((const float *)(trial->inputs + operands[0].offset),
                     (const float *)(trial->inputs + operands[1].offset),
                     (float *)(trial->outputs + operands[2].offset),
                     im_shape_count(&operands[2].shape), trial->threads, im_simd_best());
        seconds[i] = (double)(im_clock_ns() - start_ns) / 1e9;
    }
    double median = im_stats_median(seconds + 1, calls);
    free(seconds);
    return median;
}

int main(int argc, char **argv)
{
    if (argc != 4) {
        return 2;
    }
    const im_shape size = {1, {strtol(argv[1], NULL, 10)}};
    size_t threads = strtoul(argv[2], NULL, 10);
    im_problem problem = {0};
    im_layout layout = {0};
    im_arena arena = {0};
    im_error err = {0};
    bool ok = im_problem_open(IM_VECTOR_ADD, &problem, &err)
           && im_problem_layout(&problem, &size, &layout, NULL, &err)
           && im_arena_open(&layout, threads, &arena, &err);
    im_trial trial = {&problem, &layout, arena.inputs.data, arena.outputs.data, .threads = threads};
    ok = ok && im_trial_draw(&trial, &err);
    if (ok) {
        printf("%.6f\n", median_seconds(&trial, strtoul(argv[3], NULL, 10)));
    }
    if (!ok || !im_trial_check_values(&trial, &(bool){false}, &err)) {
        fprintf(stderr, "%s\n", err.message);
        ok = false;
    }
    im_arena_close(&arena);
    im_problem_free(&problem);
    return !ok;
}
