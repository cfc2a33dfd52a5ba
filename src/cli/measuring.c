#include "cli/measuring.h"

#include "base/file.h"
#include "cli/conclusion.h"
#include "cli/progress.h"
#include "host/clock.h"
#include "host/pages.h"
#include "report/report.h"
#include "result/write.h"

#include <fcntl.h>
#include <unistd.h>

/* The one mutable global, since a signal handler can reach nothing else: 0, or the second of the
 * clock in which the first signal came. */
static volatile sig_atomic_t interrupted;

/* One request can arrive several times over, as `timeout` signals both the program and its group.
 * So only a signal that comes seconds after the first ends the program at once. */
static void note_interruption(int signal_number)
{
    sig_atomic_t second = 1 + (sig_atomic_t)(im_clock_ns() / 1000000000);
    if (!interrupted) {
        interrupted = second;
    } else if (second > interrupted + 1) {
        signal(signal_number, SIG_DFL);
        raise(signal_number);
    }
}

const volatile sig_atomic_t *im_catch_interruptions(void)
{
    static const int signals[] = {SIGINT, SIGTERM, SIGHUP};
    const struct sigaction action = {.sa_handler = note_interruption, .sa_flags = SA_RESTART};
    for (size_t i = 0; i < IM_COUNT(signals); i++) {
        struct sigaction former;
        sigaction(signals[i], NULL, &former);
        if (former.sa_handler != SIG_IGN || signals[i] == SIGINT) {
            sigaction(signals[i], &action, NULL);
        }
    }
    return &interrupted;
}

void im_reserve_standard_streams(void)
{
    int descriptor = 0;
    do {
        descriptor = open("/dev/null", O_RDONLY);
    } while (descriptor >= 0 && descriptor <= STDERR_FILENO);
    if (descriptor >= 0) {
        close(descriptor);
    }
}

static bool save_in(const char *folder, const im_buffer *text, im_error *err)
{
    char *path = im_path_join(folder, "infermeter-XXXXXX.json");
    int descriptor = mkstemps(path, (int)sizeof ".json" - 1);
    bool ok = descriptor >= 0 && im_file_write_all(descriptor, text->data, text->size);
    if (descriptor >= 0 && close(descriptor) == 0 && ok) {
        im_error_write(err, "%s (the result was saved as %s)", err->message, path);
    } else if (descriptor >= 0) {
        ok = false;
        unlink(path);
    }
    free(path);
    return ok;
}

/* When a report cannot be written, the samples go to the temporary folder instead, or into memory
 * if that is on the same full disk. */
static void rescue(const im_result *result, im_error *err)
{
    im_buffer text = {0};
    im_result_write(result, &text);
    const char *memory = im_pages_folder();
    if (!save_in(im_path_temporary(), &text, err) && !(memory && save_in(memory, &text, err))) {
        im_error_write(err, "%s (nor could the result be saved in %s)", err->message,
                       im_path_temporary());
    }
    im_buffer_free(&text);
}

im_exit im_measuring_report(const im_workload *workload, const im_spec *spec,
                            const im_result *result, im_gate_outcome outcome, im_error *err)
{
    if (!im_publish(spec, result, err)) {
        rescue(result, err);
        return IM_EXIT_USAGE;
    }
    bool ok = im_exit_of_cases(result) == IM_EXIT_OK;
    ok = workload->succeeded ? workload->succeeded(spec, result, ok) : ok;
    return result->interrupted ? IM_EXIT_INTERRUPTED
                               : im_exit_after_gate(ok ? IM_EXIT_OK : IM_EXIT_FAILED, outcome);
}

static bool begin(const im_spec *spec, const im_result *planned, im_error *err)
{
    bool ok = im_reports_check(spec, planned, err);
    im_catch_interruptions();
    return ok;
}

im_exit im_measuring_command(const im_workload *workload, const im_spec *spec, im_error *err)
{
    im_reserve_standard_streams();
    im_result result = {0};
    im_gate_outcome outcome = IM_GATE_UNDECIDED;
    const im_progress progress = im_progress_bar(&result);
    const im_run_hooks hooks = {begin, &progress, &interrupted};
    im_exit code = IM_EXIT_USAGE;
    if (im_run(workload, spec, hooks, &result, &outcome, err)) {
        im_progress_clear();
        code = im_measuring_report(workload, spec, &result, outcome, err);
    }
    im_result_free(&result);
    return code;
}
