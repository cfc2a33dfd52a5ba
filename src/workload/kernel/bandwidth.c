#include "workload/kernel/bandwidth.h"

#include "base/file.h"
#include "base/str.h"
#include "host/capacity.h"
#include "host/machine.h"
#include "host/system.h"
#include "runtime/kernel/backend.h"
#include "workload/kernel/arena.h"
#include "workload/kernel/baselines.h"

#include <math.h>
#include <string.h>
#include <unistd.h>

enum {
    CALLS = 5,
    LEAST_BYTES = 384 << 20,
    DEVICE_CACHE_BYTES = 128 << 20,
    /* Two 64-byte loads and a store in every cycle, at 5 GHz. */
    CORE_GB_PER_SEC = 1000,
    DEVICE_CACHE_GB_PER_SEC = 100000,
};

/* A processor of several dies reports one die's cache, so the count of cores sets a floor. */
static double host_cache_bytes(void)
{
    double bytes = (double)sysconf(_SC_NPROCESSORS_ONLN) * (4 << 20);
    return fmax(fmax(bytes, im_machine_cache_bytes()), 32 << 20);
}

static bool time_best(const im_job *job, const im_limits *limits, const im_layout *layout,
                      double *best_ns, im_error *err)
{
    const im_calls calls = {.untimed = 1, .samples = CALLS, .calls_per_sample = 1};
    im_worker *worker = NULL;
    im_timings timings = {0};
    bool ok = im_worker_open(job, limits, &worker, err) && im_worker_bind(worker, job, err)
           && im_arena_ask(worker, "prepare", layout, NULL, err)
           && im_worker_call(worker, &calls, 0, &timings, err);
    for (size_t i = 0; ok && i < CALLS; i++) {
        *best_ns = fmin(*best_ns, (double)timings.elapsed_ns[i]);
    }
    im_worker_close(worker);
    return ok;
}

static double measure(const im_grading *g, im_program *probe, size_t cores, double cache_bytes)
{
    const im_limits *limits = &g->plan->limits;
    double bytes = fmin(fmax(LEAST_BYTES, 4 * cache_bytes), (double)im_capacity_free_bytes("") / 2);
    const im_shape size = {1, {(int64_t)(bytes / 12)}};
    im_toolchain tools = g->tools;
    im_problem problem = {0};
    im_layout layout = {0};
    im_arena arena = {0};
    im_job job = {0};
    im_error err = {0};
    double best_ns = NAN;
    tools.function = "add";
    tools.threads = cores;
    im_program_build(probe, g->program_count + 1, &tools, limits);
    bool ok = im_problem_open(IM_VECTOR_ADD, &problem, &err)
           && im_problem_layout(&problem, &size, &layout, NULL, &err)
           && im_arena_open(&layout, cores, &arena, &err)
           && im_program_job(probe, &tools, arena.inputs.descriptor, arena.outputs.descriptor, &job,
                             &err)
           && time_best(&job, limits, &layout, &best_ns, &err);
    im_job_free(&job);
    im_arena_close(&arena);
    im_problem_free(&problem);
    /* A copy moves two vectors, and an addition three. */
    return ok ? (im_str_equal(probe->builtin, "copy") ? 8 * IM_DEVICE_COPIES : 12)
                    * (double)size.dims[0] / best_ns
              : NAN;
}

static im_program host_probe(void)
{
    return im_baseline_for(&(im_program){.language = IM_LANGUAGE_C, .device = "cpu"},
                           IM_ROLE_LIBRARY, false);
}

double im_bandwidth_of_host(im_plan *plan, size_t threads)
{
    im_program probe = host_probe();
    /* Our own kernel is not compiled, so nothing is written there. */
    const im_grading grading = {.plan = plan, .tools.scratch.path = (char *)im_path_temporary()};
    double gb_per_sec = measure(&grading, &probe, threads, host_cache_bytes());
    im_program_free(&probe);
    return gb_per_sec;
}

im_bandwidth_limit im_bandwidth_limit_for(im_grading *grading, const im_program *program,
                                          const im_case *record)
{
    bool host = !im_program_is_staged(program)
             || im_json_flag(json_object_get(record->details, "runtime"), "is_cpu");
    size_t cores = im_system_usable_cores("", grading->plan->limits.core_count);
    im_program probe = host_probe();
    im_bandwidth_limit limit = {NAN, host_cache_bytes(), CORE_GB_PER_SEC * (double)cores};
    if (!host) {
        probe = program->language == IM_LANGUAGE_OPENCL
                  ? im_baseline_for(program, IM_ROLE_LIBRARY, false)
                  : (im_program){.language = IM_LANGUAGE_CUDA, .builtin = "copy"};
        memcpy(probe.device, program->device, sizeof probe.device);
        limit = (im_bandwidth_limit){NAN, DEVICE_CACHE_BYTES, DEVICE_CACHE_GB_PER_SEC};
    }
    if (!json_object_get(grading->bandwidths, probe.device)) {
        double measured = measure(grading, &probe, cores, limit.cache_bytes);
        im_json_set_number(grading->bandwidths, probe.device, measured);
    }
    limit.gb_per_sec = im_json_number(grading->bandwidths, probe.device, NAN);
    im_program_free(&probe);
    return limit;
}

bool im_bandwidth_is_possible(im_bandwidth_limit limit, double bytes, double time_ns)
{
    /* A coarse clock can take a microsecond off a call. */
    time_ns += 1000;
    return bytes / time_ns <= limit.cache_gb_per_sec
        && !((bytes - limit.cache_bytes) / time_ns > 3 * limit.gb_per_sec);
}
