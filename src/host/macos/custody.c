/* macOS has no seccomp, and lets only a debugger read another process. */
#include "host/custody.h"

#if defined(__APPLE__)
bool im_custody_enter(void)
{
    return false;
}

bool im_custody_read(pid_t pid, uint64_t address, void *into, size_t size)
{
    (void)pid, (void)address, (void)into, (void)size;
    return false;
}

bool im_custody_may_read(pid_t pid)
{
    (void)pid;
    return false;
}

double im_custody_queued_ns(pid_t pid)
{
    (void)pid;
    return 0;
}
#endif
