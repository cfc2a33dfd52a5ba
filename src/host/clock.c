#include "host/clock.h"

#include "base/memory.h"

#include <time.h>

enum {
    NS_PER_SECOND = 1000000000
};

static int64_t read_clock(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (int64_t)now.tv_sec * NS_PER_SECOND + now.tv_nsec;
}

int64_t im_clock_ns(void)
{
    /* The raw clock is not slewed, and on macOS it is the one that counts nanoseconds. */
    return read_clock(CLOCK_MONOTONIC_RAW);
}

int64_t im_clock_cpu_ns(void)
{
    return read_clock(CLOCK_PROCESS_CPUTIME_ID);
}

int64_t im_clock_thread_cpu_ns(void)
{
    return read_clock(CLOCK_THREAD_CPUTIME_ID);
}

void im_clock_sleep_until(int64_t deadline_ns)
{
    for (int64_t left; (left = deadline_ns - im_clock_ns()) > 0;) {
        nanosleep(&(struct timespec){left / NS_PER_SECOND, left % NS_PER_SECOND}, NULL);
    }
}

double im_clock_grain_ns(void)
{
    enum {
        TRIES = 5,
        STEPS = 32
    };
    int64_t best = INT64_MAX;
    for (int i = 0; i < TRIES; i++) {
        int64_t start = im_clock_ns();
        int64_t last = start;
        for (int steps = 0; steps < STEPS;) {
            int64_t now = im_clock_ns();
            steps += now != last;
            last = now;
        }
        best = IM_MIN(best, last - start);
    }
    return (double)best / STEPS;
}
