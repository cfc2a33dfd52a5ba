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
