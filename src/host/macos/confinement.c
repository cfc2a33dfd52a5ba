/* macOS has no seccomp, and lets only a debugger read another process. */
#include "host/confinement.h"

#if defined(__APPLE__)
bool im_confinement_enter(void)
{
    return false;
}

bool im_confinement_read(pid_t pid, uint64_t address, void *into, size_t size)
{
    (void)pid, (void)address, (void)into, (void)size;
    return false;
}

bool im_confinement_may_read(pid_t pid)
{
    (void)pid;
    return false;
}

double im_confinement_queued_ns(pid_t pid)
{
    (void)pid;
    return 0;
}
#endif
