#include "cli/measuring.h"

#include "base/file.h"
#include "base/str.h"
#include "cli/conclusion.h"
#include "cli/progress.h"
#include "host/pages.h"
#include "host/system.h"
#include "measure/diagnosis/diagnosis.h"
#include "measure/supervisor/supervisor.h"
#include "report/report.h"
#include "result/write.h"

#include <fcntl.h>
#include <unistd.h>

/* The one mutable global: a signal handler can reach nothing else. */
static volatile sig_atomic_t interrupted;

static void note_interruption(int signal_number)
{
    (void)signal_number;
    interrupted = 1;
}

/* A second signal is not caught, so it ends the program at once. One that is ignored, as under
 * nohup, stays so. */
static void catch_interruptions(void)
{
    static const int signals[] = {SIGINT, SIGTERM, SIGHUP};
    const struct sigaction action = {.sa_handler = note_interruption,
                                     .sa_flags = (int)(SA_RESETHAND | SA_RESTART)};
    for (size_t i = 0; i < IM_COUNT(signals); i++) {
        struct sigaction former;
        sigaction(signals[i], NULL, &former);
        if (former.sa_handler != SIG_IGN || signals[i] == SIGINT) {
            sigaction(signals[i], &action, NULL);
        }
    }
}

/* Else a pipe or shared file would take a closed stream's number, and get what is printed. */
static void reserve_standard_streams(void)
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

static im_exit report(const im_workload *workload, const im_spec *spec, const im_plan *plan,
                      im_error *err)
{
    im_result *result = plan->result;
    im_gate_outcome outcome = im_gate_judge(&plan->method.gate, result);
    if (!im_publish(spec, result, err)) {
        rescue(result, err);
        return IM_EXIT_USAGE;
    }
    bool ok = im_exit_of_cases(result) == IM_EXIT_OK;
    ok = workload->succeeded ? workload->succeeded(spec, result, ok) : ok;
    return result->interrupted ? IM_EXIT_INTERRUPTED
                               : im_exit_after_gate(ok ? IM_EXIT_OK : IM_EXIT_FAILED, outcome);
}

im_exit im_measuring_command(const im_workload *workload, im_spec *spec, json_t *words,
                             im_error *err)
{
    reserve_standard_streams();
    im_result result = {.command = json_incref(words), .details = json_object()};
    im_plan plan = {.result = &result, .method = im_method_from_spec(spec)};
    im_exit code = IM_EXIT_USAGE;
    if (im_gate_from_spec(spec, &plan.method.gate, err)
        && im_limits_from_spec(spec, &plan.limits, err) && workload->plan(spec, &plan, err)
        && im_plan_finish(&plan, err) && im_gate_check(&plan.method.gate, &result, err)
        && im_reports_check(spec, &result, err)) {
        const im_progress progress = im_progress_bar(&result);
        result.system = im_system_describe("", plan.limits.core_count);
        plan.limits.interrupted = &interrupted;
        im_diagnosis_arrange(spec, &plan);
        catch_interruptions();
        im_supervise(&plan, progress.update ? &progress : NULL);
        im_progress_clear(&progress);
        code = report(workload, spec, &plan, err);
    }
    im_plan_free(&plan);
    im_result_free(&result);
    return code;
}
