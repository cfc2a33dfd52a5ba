#include "host/waiting.h"

#if defined(__APPLE__)
#include "host/clock.h"

#include <libproc.h>
#include <mach/mach_time.h>
#include <sys/resource.h>
#include <unistd.h>

/* The runnable time includes that on a core. All three are in the ticks of mach_absolute_time. */
bool im_waiting_of_process(int64_t *queued_ns)
{
    struct rusage_info_v4 use = {0};
    mach_timebase_info_data_t tick = {0};
    if (proc_pid_rusage(getpid(), RUSAGE_INFO_V4, (rusage_info_t *)&use) != 0
        || mach_timebase_info(&tick) != KERN_SUCCESS) {
        return false;
    }
    int64_t ticks = (int64_t)(use.ri_runnable_time - use.ri_user_time - use.ri_system_time);
    *queued_ns = ticks * tick.numer / tick.denom;
    return use.ri_runnable_time > 0;
}

/* macOS keeps the account for a whole process, which will do while one thread is at work. It does
 * not count a thread's sleeps, so any moment may have had one. */
bool im_waiting_of_thread(im_waiting *waiting)
{
    waiting->sleeps = im_clock_ns();
    return im_waiting_of_process(&waiting->queued_ns);
}
#endif
