#include "api/supervision.h"

#include "analysis/figures.h"
#include "base/file.h"
#include "host/platform.h"
#include "host/process.h"
#include "host/system.h"
#include "measure/supervisor/supervisor.h"
#include "result/write.h"

#include <unistd.h>

static void add_rates(im_experiment *experiment)
{
    for (size_t i = 0; i < experiment->group->case_count; i++) {
        im_figure_derive(&experiment->group->cases[i], &im_examples_per_second, 1);
    }
}

static const im_hooks hooks = {.conclude = add_rates};

static bool make_plan(const im_function *functions, size_t count, const im_spec *settings,
                      im_plan *plan, im_error *err)
{
    im_experiment *experiment = im_plan_add_experiment(plan, "", &hooks, NULL);
    bool ok = im_limits_from_spec(settings, &plan->limits, err);
    for (size_t i = 0; ok && i < count; i++) {
        im_case *record = NULL;
        im_job *job =
            im_experiment_add_case(experiment, functions[i].name, "function", NULL, &record);
        ok = im_function_job(&functions[i], job, err);
    }
    if (!im_spec_given(settings, "max_memory")) {
        /* A fork counts the caller's pages as its own, though they take nothing that is free. */
        plan->limits.max_bytes += im_platform_memory_use(getpid()).resident_bytes;
    }
    /* Before the fork, since reading the date takes a lock that another thread may then hold. */
    plan->result->system = im_system_describe("", plan->limits.core_count);
    return ok && im_plan_finish(plan, err);
}

/* The life of the supervisor's process, which prints the result and a NUL to mark it as whole. */
static int supervise(void *context)
{
    im_plan *plan = context;
    im_buffer json = {0};
    im_supervise(plan, NULL);
    im_result_write(plan->result, &json);
    bool ok = im_file_write_all(STDOUT_FILENO, json.data, json.size + 1);
    im_buffer_free(&json);
    return !ok;
}

static bool collect(int output, im_buffer *json, im_error *err)
{
    im_file file = {0};
    bool ok = im_file_map_descriptor(output, &file, err)
           && ((file.bytes.size && file.bytes.data[file.bytes.size - 1] == '\0')
               || im_fail(err, "the supervising process was killed, or had no room for its result; "
                               "check the free memory, and the space in TMPDIR"));
    if (ok) {
        im_buffer_add(json, file.bytes.data, file.bytes.size - 1);
    }
    im_file_unmap(&file);
    return ok;
}

static bool carry_out(im_plan *plan, im_buffer *json, im_error *err)
{
    im_launch launch = {.output = -1};
    pid_t pid = 0;
    bool ok = im_file_scratch(&launch.output, err)
           && im_process_fork(&launch, supervise, plan, &pid, err);
    if (ok) {
        im_process_wait(pid);
        ok = collect(launch.output, json, err);
    }
    if (launch.output >= 0) {
        close(launch.output);
    }
    return ok;
}

bool im_supervise_functions(const im_function *functions, size_t count, const im_spec *settings,
                            im_buffer *json, im_error *err)
{
    im_result result = {.command = json_array(), .details = json_object()};
    im_plan plan = {.result = &result, .method = im_method_from_spec(settings)};
    bool ok = make_plan(functions, count, settings, &plan, err) && carry_out(&plan, json, err);
    im_plan_free(&plan);
    im_result_free(&result);
    return ok;
}
