#include "host/yardstick.h"

#include "base/memory.h"
#include "host/clock.h"

/* Sweeps over a megabyte, so that it feels a shared cache as well as a shared core. */
enum {
    VALUES = 1 << 18,
    SWEEPS = 8,
    LANES = 4,
};

static float compute(const volatile float *values)
{
    float sums[LANES] = {0};
    for (size_t sweep = 0; sweep < SWEEPS; sweep++) {
        for (size_t i = 0; i < VALUES; i += LANES) {
            for (size_t lane = 0; lane < LANES; lane++) {
                sums[lane] += values[i + lane];
            }
        }
    }
    return sums[0] + sums[1] + sums[2] + sums[3];
}

void im_yardstick_time(double *samples_ns, size_t count)
{
    volatile float *values = im_alloc(VALUES, sizeof *values);
    for (size_t i = 0; i < VALUES; i++) {
        values[i] = 1;
    }
    for (size_t i = 0; i < count; i++) {
        int64_t start_ns = im_clock_ns();
        values[0] = compute(values) > 0;
        samples_ns[i] = (double)(im_clock_ns() - start_ns);
    }
    free((void *)values);
}

enum {
    DEPTH = 128,
    ROWS = 4,
    COLUMNS = 3,
    PRODUCTS = 48,
    GLANCES = 4,
};

typedef float quad __attribute__((vector_size(16)));

/* Twelve independent sums keep the vector units full, as a model's kernels do, so that it feels a
 * neighbour on the same core as well as the clock's speed. */
static quad multiply(const volatile quad *left, const volatile quad *right)
{
    quad sums[ROWS * COLUMNS] = {0};
    for (size_t k = 0; k < DEPTH; k++) {
        const quad columns[COLUMNS] = {right[k], right[k + 1], right[k + 2]};
#pragma GCC unroll 4
        for (size_t row = 0; row < ROWS; row++) {
            const quad factor = left[k + row];
            sums[row * COLUMNS] += factor * columns[0];
            sums[row * COLUMNS + 1] += factor * columns[1];
            sums[row * COLUMNS + 2] += factor * columns[2];
        }
    }
    quad total = {0};
#pragma GCC unroll 12
    for (size_t i = 0; i < IM_COUNT(sums); i++) {
        total += sums[i];
    }
    return total;
}

double im_yardstick_glance_ns(void)
{
    volatile quad values[2 * (DEPTH + ROWS) + 1];
    for (size_t i = 0; i < IM_COUNT(values); i++) {
        values[i] = (quad){1, 2, 3, 4};
    }
    int64_t sum_ns = 0;
    int64_t longest_ns = 0;
    for (size_t glance = 0; glance < GLANCES; glance++) {
        int64_t start_ns = im_clock_ns();
        for (size_t i = 0; i < PRODUCTS; i++) {
            values[IM_COUNT(values) - 1] = multiply(values, values + DEPTH + ROWS);
        }
        int64_t elapsed_ns = im_clock_ns() - start_ns;
        sum_ns += elapsed_ns;
        longest_ns = IM_MAX(longest_ns, elapsed_ns);
    }
    /* The longest is the cold one, or one that was interrupted. */
    return (double)(sum_ns - longest_ns);
}
