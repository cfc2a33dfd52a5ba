#include "host/neighbours.h"

#include "host/capacity.h"

#include <math.h>
#include <sys/resource.h>
#include <unistd.h>

/* The system counts in ticks of 10 ms. */
static const double SHORTEST_NS = 200e6;

static double used_ns(int who)
{
    struct rusage usage = {0};
    getrusage(who, &usage);
    return 1e9 * (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec)
         + 1e3 * (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec);
}

double im_neighbours_cpu_ns(void)
{
    return im_capacity_busy_ticks("") * 1e9 / (double)sysconf(_SC_CLK_TCK) - used_ns(RUSAGE_SELF)
         - used_ns(RUSAGE_CHILDREN);
}

double im_neighbours_load(double before_ns, double elapsed_ns)
{
    double load =
        (im_neighbours_cpu_ns() - before_ns) / elapsed_ns / (double)sysconf(_SC_NPROCESSORS_ONLN);
    return elapsed_ns < SHORTEST_NS || isnan(load) ? NAN
                                                   : round(100 * fmin(fmax(load, 0), 1)) / 100;
}
