#include "host/platform.h"

#if defined(__linux__)
#include "base/file.h"
#include "host/linux/probe.h"

#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <unistd.h>

im_memory_use im_platform_memory_use(pid_t pid)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%ld/status", (long)pid);
    char *status = im_probe_read("", path);
    im_memory_use use = {(uint64_t)im_probe_number(status, "VmRSS", 0) * 1024,
                         (uint64_t)im_probe_number(status, "VmHWM", 0) * 1024};
    free(status);
    return use;
}

uint64_t im_platform_shared_bytes(pid_t pid)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%ld/smaps_rollup", (long)pid);
    char *maps = im_probe_read("", path);
    double kb = im_probe_number(maps, "Shared_Clean", 0) + im_probe_number(maps, "Shared_Dirty", 0);
    free(maps);
    return (uint64_t)kb * 1024;
}

struct timespec im_platform_modified(const struct stat *file)
{
    return file->st_mtim;
}

char *im_platform_executable(void)
{
    return realpath("/proc/self/exe", NULL);
}

size_t im_platform_allowed_cores(void)
{
    cpu_set_t cores;
    return (size_t)(sched_getaffinity(0, sizeof cores, &cores) == 0
                        ? CPU_COUNT(&cores)
                        : sysconf(_SC_NPROCESSORS_ONLN));
}

bool im_platform_check_core(int core, im_error *err)
{
    cpu_set_t cores;
    return (core < CPU_SETSIZE && sched_getaffinity(0, sizeof cores, &cores) == 0
            && CPU_ISSET(core, &cores))
        || im_fail(err,
                   "this process may not use core %d; choose among its %zu, which "
                   "`taskset -cp $$` lists",
                   core, im_platform_allowed_cores());
}

int im_platform_core(void)
{
    return sched_getcpu();
}

void im_platform_move_to(int core)
{
    cpu_set_t allowed;
    cpu_set_t only;
    if (core >= 0 && core < CPU_SETSIZE && core != sched_getcpu()
        && sched_getaffinity(0, sizeof allowed, &allowed) == 0 && CPU_ISSET(core, &allowed)) {
        CPU_ZERO(&only);
        CPU_SET(core, &only);
        sched_setaffinity(0, sizeof only, &only);
        sched_setaffinity(0, sizeof allowed, &allowed);
    }
}

void im_platform_adopt(pid_t parent, const int *cores, size_t core_count)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent) {
        raise(SIGKILL);
    }
    int score = open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);
    if (score >= 0) {
        im_file_write_all(score, "1000", 4);
        close(score);
    }
    if (core_count) {
        cpu_set_t set;
        CPU_ZERO(&set);
        for (size_t i = 0; i < core_count; i++) {
            CPU_SET(cores[i], &set);
        }
        sched_setaffinity(0, sizeof set, &set);
    }
}
#endif
