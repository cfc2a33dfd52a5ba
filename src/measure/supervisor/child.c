#include "measure/supervisor/child.h"

#include "base/file.h"
#include "base/units.h"
#include "host/clock.h"
#include "host/installation.h"
#include "host/platform.h"
#include "host/process.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    /* Longer than a slice, so that the supervisor sleeps through one. */
    LOOK_EVERY_MS = 100,
    KEPT_OUTPUT_BYTES = 1500,
    KEPT_OUTPUT_LINES = 12,
};

static bool give_up(im_child *child, im_status status)
{
    child->status = status;
    im_child_end(child);
    return false;
}

bool im_child_check_memory(im_child *child, im_error *err)
{
    uint64_t peak = child->pid ? im_platform_memory_use(child->pid).peak_bytes : 0;
    child->peak_bytes = IM_MAX(child->peak_bytes, peak);
    if (peak <= child->limits->max_bytes) {
        return true;
    }
    im_error_write(err,
                   "out of memory: it took more than %s; use smaller sizes or raise --max-memory",
                   im_units_bytes((double)child->limits->max_bytes).text);
    return give_up(child, IM_STATUS_FAILED);
}

bool im_child_time_out(im_child *child, im_error *err)
{
    im_error_write(err, "a load or call took more than %s; raise --timeout if that is expected",
                   im_units_time(child->limits->timeout_ns).text);
    return give_up(child, IM_STATUS_TIMEOUT);
}

/* False when there is nothing more to read for now. */
static bool take_output(im_child *child)
{
    char chunk[16384];
    ssize_t size = child->output < 0 ? -1 : read(child->output, chunk, sizeof chunk - 1);
    if (size == 0) {
        close(child->output);
        child->output = -1;
    }
    if (size <= 0) {
        return false;
    }
    if (child->limits->show_output) {
        im_file_write_all(STDERR_FILENO, chunk, (size_t)size);
    }
    im_buffer *printed = &child->printed;
    im_buffer_add(printed, chunk, (size_t)size);
    if (printed->size > KEPT_OUTPUT_BYTES) {
        memmove(printed->data, printed->data + printed->size - KEPT_OUTPUT_BYTES,
                KEPT_OUTPUT_BYTES + 1);
        printed->size = KEPT_OUTPUT_BYTES;
    }
    return true;
}

static void drain_output(im_child *child)
{
    /* Bounded, since a process that left the group could go on writing. */
    for (int i = 0; i < 64 && take_output(child); i++) {
    }
}

static bool look(im_child *child, im_error *err)
{
    int64_t now = im_clock_ns();
    if (im_limits_interrupted(child->limits)) {
        im_error_write(err, "the run was interrupted");
        return give_up(child, IM_STATUS_SKIPPED);
    }
    if (now > child->deadline_ns) {
        return im_child_time_out(child, err);
    }
    if (now < child->next_look_ns) {
        return true;
    }
    child->next_look_ns = now + (int64_t)LOOK_EVERY_MS * 1000000;
    /* A child of its own may be holding the channel open. */
    child->channel.closed = im_process_has_ended(child->pid);
    return !child->channel.closed && im_child_check_memory(child, err);
}

static bool wait_for(void *context, short events, im_error *err)
{
    im_child *child = context;
    for (;;) {
        struct pollfd watched[] = {{child->channel.socket, events, 0}, {child->output, POLLIN, 0}};
        int64_t left_ms = (child->deadline_ns - im_clock_ns()) / 1000000 + 1;
        poll(watched, IM_COUNT(watched), (int)IM_MAX(0, IM_MIN(left_ms, LOOK_EVERY_MS)));
        if (watched[1].revents) {
            take_output(child);
        }
        if (watched[0].revents) {
            return true;
        }
        if (!look(child, err)) {
            return false;
        }
    }
}

bool im_child_look(im_child *child, bool *replied, im_error *err)
{
    struct pollfd watched = {child->channel.socket, POLLIN, 0};
    *replied = poll(&watched, 1, 0) > 0;
    drain_output(child);
    return *replied || look(child, err);
}

static bool launch(im_child *child, const im_job *job, int socket, int output, im_error *err)
{
    size_t words = json_array_size(job->command);
    const char **argv = im_alloc(words + 2, sizeof *argv);
    char *native = im_installation_path("infermeter-worker");
    argv[0] = native;
    for (size_t i = 0; i < words; i++) {
        argv[i] = json_string_value(json_array_get(job->command, i));
    }
    int *descriptors = im_alloc(job->descriptor_count + 1, sizeof *descriptors);
    descriptors[0] = socket;
    for (size_t i = 0; i < job->descriptor_count; i++) {
        descriptors[i + 1] = job->descriptors[i];
    }
    const im_launch how = {argv,
                           output,
                           descriptors,
                           job->descriptor_count + 1,
                           child->limits->cores,
                           child->limits->core_count};
    bool ok = im_process_start(&how, &child->pid, err);
    free(descriptors);
    free(native);
    free(argv);
    return ok;
}

typedef struct {
    const im_job *job;
    int socket;
} service;

static int serve_job(void *context)
{
    const service *s = context;
    return s->job->serve(s->socket);
}

static bool fork_copy(im_child *child, const im_job *job, int socket, int output, im_error *err)
{
    const im_launch how = {
        .output = output, .cores = child->limits->cores, .core_count = child->limits->core_count};
    return im_process_fork(&how, serve_job, &(service){job, socket}, &child->pid, err);
}

bool im_child_start(im_child *child, const im_job *job, const im_limits *limits, im_error *err)
{
    int ends[4] = {-1, -1, -1, -1};
    bool ok = (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0 && pipe(ends + 2) == 0)
           || im_fail(err, "cannot start a worker: %s; raise `ulimit -n`", strerror(errno));
    *child = (im_child){.channel = {.socket = ends[0], .wait = wait_for, .context = child},
                        .limits = limits,
                        .output = ends[2],
                        .status = IM_STATUS_FAILED};
    for (size_t i = 0; ok && i < IM_COUNT(ends); i++) {
        fcntl(ends[i], F_SETFD, FD_CLOEXEC);
    }
    if (ok) {
        fcntl(child->channel.socket, F_SETFL, O_NONBLOCK);
        fcntl(child->output, F_SETFL, O_NONBLOCK);
        ok = (job->serve ? fork_copy : launch)(child, job, ends[1], ends[3], err);
    }
    for (size_t i = 1; i < IM_COUNT(ends); i += 2) {
        if (ends[i] >= 0) {
            close(ends[i]);
        }
    }
    return ok;
}

void im_child_expect(im_child *child, double expected_ns)
{
    if (child->stopped && child->pid) {
        im_process_resume(child->pid);
    }
    child->stopped = false;
    int64_t now = im_clock_ns();
    child->deadline_ns = now + (int64_t)IM_MIN(child->limits->timeout_ns + expected_ns, 1e18);
    child->next_look_ns = now + (int64_t)LOOK_EVERY_MS * 1000000;
}

void im_child_stop(im_child *child)
{
    if (child->pid && !child->stopped) {
        im_process_stop(child->pid);
        child->stopped = true;
    }
}

static const char *last_lines(im_buffer *printed)
{
    while (printed->size && isspace((unsigned char)printed->data[printed->size - 1])) {
        printed->data[--printed->size] = '\0';
    }
    size_t start = printed->size;
    for (int lines = 0; start > 0; start--) {
        if (printed->data[start - 1] == '\n' && ++lines == KEPT_OUTPUT_LINES) {
            break;
        }
    }
    return im_buffer_text(printed) + start;
}

static void describe_death(int status, im_error *err)
{
    if (!WIFSIGNALED(status)) {
        im_error_write(err, "the worker exited with code %d before it had finished",
                       WEXITSTATUS(status));
    } else if (WTERMSIG(status) == SIGKILL) {
        im_error_write(err,
                       "the worker was killed, as happens when the machine runs out of memory; "
                       "use smaller sizes");
    } else {
        im_error_write(err, "the worker crashed: %s (signal %d)", strsignal(WTERMSIG(status)),
                       WTERMSIG(status));
    }
}

bool im_child_explain(im_child *child, im_error *err)
{
    if (!child->pid || !child->channel.closed) {
        return give_up(child, child->status);
    }
    /* The channel closes a moment before the process has an exit status. */
    for (int i = 0; i < 1000 && !im_process_has_ended(child->pid); i++) {
        im_clock_sleep_until(im_clock_ns() + 1000000);
    }
    describe_death(im_process_end(child->pid), err);
    child->pid = 0;
    drain_output(child);
    const char *words = last_lines(&child->printed);
    if (*words) {
        im_error_write(err, "%s; it printed:\n%s", err->message, words);
    }
    return give_up(child, IM_STATUS_CRASHED);
}

void im_child_end(im_child *child)
{
    if (child->pid) {
        child->peak_bytes =
            IM_MAX(child->peak_bytes, im_platform_memory_use(child->pid).peak_bytes);
        im_process_end(child->pid);
        child->pid = 0;
        drain_output(child);
    }
    if (child->channel.socket >= 0) {
        close(child->channel.socket);
    }
    if (child->output >= 0) {
        close(child->output);
    }
    child->channel.socket = child->output = -1;
    im_buffer_free(&child->printed);
}
