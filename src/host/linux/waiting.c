#include "host/waiting.h"

#if defined(__linux__)
#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

/* The file holds the time on a core, the time in the queue, and the number of turns. A kernel that
 * keeps no such accounts gives zeros. */
static bool add_queued(const char *path, int64_t *queued_ns)
{
    char text[80] = {0};
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0) {
        return false;
    }
    bool ok = read(file, text, sizeof text - 1) > 0;
    close(file);
    char *rest = text;
    strtoll(rest, &rest, 10);
    *queued_ns += strtoll(rest, &rest, 10);
    return ok && strtoll(rest, NULL, 10) > 0;
}

bool im_waiting_of_thread(im_waiting *waiting)
{
    struct rusage usage = {0};
    getrusage(RUSAGE_THREAD, &usage);
    *waiting = (im_waiting){.sleeps = usage.ru_nvcsw};
    return add_queued("/proc/thread-self/schedstat", &waiting->queued_ns);
}

bool im_waiting_of_process(int64_t *queued_ns)
{
    *queued_ns = 0;
    DIR *threads = opendir("/proc/self/task");
    if (!threads) {
        return false;
    }
    bool known = false;
    for (const struct dirent *thread; (thread = readdir(threads));) {
        char path[sizeof thread->d_name + sizeof "/proc/self/task//schedstat"];
        snprintf(path, sizeof path, "/proc/self/task/%s/schedstat", thread->d_name);
        known |= thread->d_name[0] != '.' && add_queued(path, queued_ns);
    }
    closedir(threads);
    return known;
}
#endif
