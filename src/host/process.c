#include "host/process.h"

#include "base/file.h"
#include "host/platform.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
    FIRST_DESCRIPTOR = 3,
    MOST_DESCRIPTORS = 64
};

/* All are first moved above the places that they go to, lest one overwrite another. */
static bool arrange_descriptors(const im_launch *launch, int *report)
{
    int count = FIRST_DESCRIPTOR + (int)launch->descriptor_count;
    int wanted[FIRST_DESCRIPTOR + MOST_DESCRIPTORS] = {open("/dev/null", O_RDONLY | O_CLOEXEC),
                                                       launch->output, launch->output};
    int moved = fcntl(*report, F_DUPFD_CLOEXEC, count);
    bool ok = wanted[0] >= 0 && (moved >= 0 || errno == EBADF);
    for (int i = 0; ok && i < count; i++) {
        int from = i < FIRST_DESCRIPTOR ? wanted[i] : launch->descriptors[i - FIRST_DESCRIPTOR];
        wanted[i] = fcntl(from, F_DUPFD_CLOEXEC, count);
        ok = wanted[i] >= 0 || errno == EBADF;
    }
    for (int i = 0; ok && i < count; i++) {
        if (wanted[i] >= 0) {
            dup2(wanted[i], i);
        }
    }
    *report = ok ? moved : *report;
    return ok;
}

static const char *remedy_for(int cause)
{
    return cause == EMFILE ? "; raise `ulimit -n`" : "";
}

/* Fails only for want of descriptors. */
static bool settle(const im_launch *launch, pid_t parent, int *report)
{
    setpgid(0, 0);
    im_platform_adopt(parent, launch->cores, launch->core_count);
    /* A crash is a result here, and a model's core dump could fill the disk. */
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    signal(SIGPIPE, SIG_DFL);
    return arrange_descriptors(launch, report);
}

static void become(const im_launch *launch, pid_t parent, int report)
{
    int cause = EMFILE;
    if (settle(launch, parent, &report)) {
        execvp(launch->argv[0], (char *const *)launch->argv);
        cause = errno;
    }
    im_file_write_all(report, &cause, sizeof cause);
    _exit(127);
}

bool im_process_start(const im_launch *launch, pid_t *pid, im_error *err)
{
    /* The child tells of a failed exec through a pipe that a successful one closes. */
    int report[2];
    if (launch->descriptor_count > MOST_DESCRIPTORS) {
        return im_fail(err, "a worker takes at most %d shared files", MOST_DESCRIPTORS);
    }
    if (pipe(report) != 0) {
        return im_fail(err, "cannot start %s: %s%s", launch->argv[0], strerror(errno),
                       remedy_for(errno));
    }
    fcntl(report[0], F_SETFD, FD_CLOEXEC);
    fcntl(report[1], F_SETFD, FD_CLOEXEC);
    pid_t parent = getpid();
    pid_t child = fork();
    if (child == 0) {
        become(launch, parent, report[1]);
    }
    int cause = child < 0 ? errno : 0;
    close(report[1]);
    while (read(report[0], &cause, sizeof cause) < 0 && errno == EINTR) {
    }
    close(report[0]);
    if (cause && child > 0) {
        im_process_end(child);
    }
    *pid = cause ? 0 : child;
    return !cause
        || im_fail(err, "cannot start %s: %s%s", launch->argv[0], strerror(cause),
                   remedy_for(cause));
}

static void forget_signals(void)
{
    sigset_t none;
    for (int number = 1; number < NSIG; number++) {
        signal(number, SIG_DFL);
    }
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

bool im_process_fork(const im_launch *launch, int (*function)(void *context), void *context,
                     pid_t *pid, im_error *err)
{
    pid_t parent = getpid();
    pid_t child = fork();
    if (child == 0) {
        forget_signals();
        if (!settle(launch, parent, &(int){-1})) {
            dprintf(launch->output, "%s%s\n", strerror(EMFILE), remedy_for(EMFILE));
            _exit(127);
        }
        /* The exit handlers and what stdio has buffered are the parent's. */
        _exit(function(context));
    }
    *pid = child > 0 ? child : 0;
    return child > 0
        || im_fail(err, "cannot start a process: %s; free some memory, or raise `ulimit -u`",
                   strerror(errno));
}

int im_process_wait(pid_t pid)
{
    int status = 0;
    while (waitpid(pid, &status, 0) < 0 && errno == EINTR) {
    }
    return status;
}

void im_process_halt(pid_t pid)
{
    kill(-pid, SIGSTOP);
    kill(pid, SIGSTOP);
}

/* The wait is bounded because a process can be kept from stopping, as it is while its vforked child
 * is stopped. */
void im_process_stop(pid_t pid)
{
    siginfo_t state = {0};
    im_process_halt(pid);
    for (long nap_ns = 10000; nap_ns < 1000000000; nap_ns += nap_ns / 4) {
        if (waitid(P_PID, (id_t)pid, &state, WSTOPPED | WEXITED | WNOWAIT | WNOHANG) != 0
            || state.si_pid != 0) {
            return;
        }
        nanosleep(&(struct timespec){0, nap_ns}, NULL);
    }
}

void im_process_resume(pid_t pid)
{
    kill(-pid, SIGCONT);
    kill(pid, SIGCONT);
}

bool im_process_has_ended(pid_t pid)
{
    siginfo_t state = {0};
    /* macOS reports a stopped child even when not asked to. */
    return waitid(P_PID, (id_t)pid, &state, WEXITED | WNOHANG | WNOWAIT) == 0 && state.si_pid != 0
        && state.si_code != CLD_STOPPED;
}

int im_process_end(pid_t pid)
{
    /* By its id as well, in case it has left its group. */
    kill(-pid, SIGKILL);
    kill(pid, SIGKILL);
    return im_process_wait(pid);
}
