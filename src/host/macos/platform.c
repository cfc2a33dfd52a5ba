#include "host/platform.h"

#if defined(__APPLE__)
#include "base/memory.h"

#include <errno.h>
#include <libproc.h>
#include <signal.h>
#include <sys/event.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

/* The footprint is the one size of which macOS tells another process the peak. */
im_memory_use im_platform_memory_use(pid_t pid)
{
    struct rusage_info_v4 use = {0};
    if (proc_pid_rusage(pid, RUSAGE_INFO_V4, (rusage_info_t *)&use) != 0) {
        return (im_memory_use){0};
    }
    return (im_memory_use){use.ri_phys_footprint,
                           IM_MAX(use.ri_phys_footprint, use.ri_lifetime_max_phys_footprint)};
}

/* The footprint leaves out the pages of files. */
uint64_t im_platform_shared_bytes(pid_t pid)
{
    (void)pid;
    return 0;
}

struct timespec im_platform_modified(const struct stat *file)
{
    return file->st_mtimespec;
}

char *im_platform_executable(void)
{
    char path[PROC_PIDPATHINFO_MAXSIZE];
    return proc_pidpath(getpid(), path, sizeof path) > 0 ? realpath(path, NULL) : NULL;
}

size_t im_platform_allowed_cores(void)
{
    return (size_t)sysconf(_SC_NPROCESSORS_ONLN);
}

bool im_platform_check_core(int core, im_error *err)
{
    (void)core;
    return im_fail(err, "macOS cannot pin a process to a core; leave the option out");
}

int im_platform_core(void)
{
    return -1;
}

void im_platform_move_to(int core)
{
    (void)core;
}

static void close_descriptors(void)
{
    struct proc_fdinfo found[64];
    for (int size = sizeof found; size == sizeof found;) {
        size = proc_pidinfo(getpid(), PROC_PIDLISTFDS, 0, found, sizeof found);
        for (int i = 0; i < size / (int)sizeof *found; i++) {
            close(found[i].proc_fd);
        }
    }
}

static bool subscribe(int queue, pid_t pid)
{
    struct kevent change;
    EV_SET(&change, pid, EVFILT_PROC, EV_ADD, NOTE_EXIT, 0, NULL);
    return kevent(queue, &change, 1, NULL, 0, NULL) == 0;
}

/* Returns when either has ended, or at once if they cannot be watched. */
static bool parent_ends_first(pid_t parent, pid_t child)
{
    int queue = kqueue();
    if (!subscribe(queue, child)) {
        return false;
    }
    if (!subscribe(queue, parent)) {
        return errno == ESRCH;
    }
    struct kevent ended = {0};
    while (kevent(queue, NULL, 0, &ended, 1, NULL) < 0 && errno == EINTR) {
    }
    return ended.ident == (uintptr_t)parent;
}

/* No signal comes when a parent dies, so a third process waits for that. It is outside the child's
 * group, which gets stopped; a grandchild, lest the child's code wait for it; and without
 * descriptors, whose closing tells others of an exec or an exit. */
static void start_watcher(pid_t parent, pid_t child)
{
    pid_t between = fork();
    if (between == 0) {
        setsid();
        close_descriptors();
        if (fork() == 0 && parent_ends_first(parent, child)) {
            kill(-child, SIGKILL);
            kill(child, SIGKILL);
        }
        _exit(0);
    }
    while (between > 0 && waitpid(between, NULL, 0) < 0 && errno == EINTR) {
    }
}

void im_platform_adopt(pid_t parent, const int *cores, size_t core_count)
{
    (void)cores, (void)core_count;
    start_watcher(parent, getpid());
}
#endif
