#include "cli/doctor.h"

#include "base/file.h"
#include "base/str.h"
#include "base/units.h"
#include "host/capacity.h"
#include "host/clock.h"
#include "host/system.h"
#include "host/yardstick.h"
#include "measure/supervisor/throwaway.h"
#include "report/terminal/screen.h"
#include "runtime/registry.h"
#include "spec/sweep.h"
#include "stats/summary.h"

#include <math.h>
#include <unistd.h>

void im_doctor_add_options(im_options *options)
{
    for (size_t i = 0; im_runtime_at(i); i++) {
        const im_runtime *runtime = im_runtime_at(i);
        /* A hosted runtime's own options concern models; its host's say where to look for it. */
        if (runtime->survey) {
            im_options_add(options,
                           runtime->host_options ? runtime->host_options : runtime->options);
        }
    }
}

static void heading(const im_screen *screen, const char *title)
{
    im_screen_print(screen, IM_BOLD, "%-13s", title);
}

static void print_machine(const json_t *system, const im_screen *screen)
{
    heading(screen, "processor");
    im_screen_print(screen, IM_PLAIN, "%s (%s, %s), %lld of %lld cores usable",
                    im_json_text(system, "cpu", "?"), im_json_text(system, "architecture", "?"),
                    im_json_text(system, "simd", "?"),
                    (long long)im_json_int(system, "usable_cores", 0),
                    (long long)im_json_int(system, "logical_cores", 0));
    im_screen_line(screen);
    heading(screen, "memory");
    im_screen_print(screen, IM_PLAIN, "%s, %s free",
                    im_units_bytes(im_json_number(system, "memory_bytes", NAN)).text,
                    im_units_bytes((double)im_capacity_free_bytes("")).text);
    im_screen_line(screen);
    heading(screen, "system");
    im_screen_print(screen, IM_PLAIN, "%s, %s", im_json_text(system, "os", "?"),
                    im_json_text(system, "platform", "?"));
    im_screen_line(screen);
    const json_t *gpus = json_object_get(system, "gpus");
    heading(screen, "GPUs");
    im_screen_print(screen, IM_PLAIN, "%s", json_array_size(gpus) ? "" : "no NVIDIA GPU found");
    for (size_t i = 0; i < json_array_size(gpus); i++) {
        im_screen_print(screen, IM_PLAIN, "%s%s", i ? ", " : "",
                        json_string_value(json_array_get(gpus, i)));
    }
    im_screen_line(screen);
}

static void print_noise(const im_screen *screen)
{
    double samples[400];
    im_yardstick_time(samples, IM_COUNT(samples));
    im_stats_sort(samples, IM_COUNT(samples));
    double median = im_stats_percentile(samples, IM_COUNT(samples), 0.5);
    double spread = (im_stats_percentile(samples, IM_COUNT(samples), 0.95)
                     - im_stats_percentile(samples, IM_COUNT(samples), 0.05))
                  / median;
    heading(screen, "clock");
    im_screen_print(screen, IM_PLAIN, "%s a reading", im_units_time(im_clock_grain_ns()).text);
    im_screen_line(screen);
    heading(screen, "noise");
    im_screen_print(screen, IM_PLAIN, "a fixed %s of work varies by %.1f%% from p5 to p95: %s",
                    im_units_time(median).text, 100 * spread,
                    spread < 0.05 ? "quiet" : "noisy, so comparisons will take longer");
    im_screen_line(screen);
}

static void advise(const im_screen *screen, bool applies, const char *advice)
{
    if (applies) {
        im_screen_print(screen, IM_CAUTION, "%-13s", "advice");
        im_screen_message(screen, advice);
    }
}

static void print_advice(const json_t *system, const im_screen *screen)
{
    const char *governor = im_json_text(system, "governor", NULL);
    advise(screen, governor && !im_str_equal(governor, "performance"),
           "the clock speed follows the load; `cpupower frequency-set -g performance` holds it");
    advise(screen, im_json_flag(system, "on_battery"),
           "running on battery; plug in for steady figures");
    advise(screen,
           im_json_number(system, "load_average", 0)
               > im_json_number(system, "logical_cores", 1) / 2,
           "other programs have been busy; close them for steady figures");
    advise(screen, json_is_number(json_object_get(system, "cpu_quota")),
           "a CPU quota applies; more threads than usable cores will be throttled");
}

/* In a worker, like everything else that opens a runtime. */
static void print_runtime(const im_runtime *runtime, const json_t *params, const im_limits *limits,
                          const im_screen *screen)
{
    im_job job = {0};
    im_answer answer = {0};
    im_error err = {0};
    heading(screen, runtime->name);
    if (im_job_add_stage(&job, runtime, "survey", "", params, NULL, &err)
        && im_ask(&job, 0, IM_ASK_SURVEY, limits, &answer, &err)) {
        im_screen_message(screen, im_json_text(answer.facts, "survey", ""));
    } else {
        im_screen_print(screen, IM_CAUTION, "not usable: ");
        im_screen_message(screen, err.message);
    }
    im_answer_free(&answer);
    im_job_free(&job);
}

static bool print_runtimes(const im_spec *spec, const im_screen *screen, im_error *err)
{
    im_limits limits = {0};
    bool ok = im_limits_from_spec(spec, &limits, err);
    for (size_t i = 0; ok && im_runtime_at(i); i++) {
        const im_runtime *runtime = im_runtime_at(i);
        im_options options = {0};
        im_runtime_add_own_options(&options, runtime);
        json_t *points = im_sweep_points(&options, spec->values, IM_OPTION_COMPARES, err);
        ok = points != NULL;
        for (size_t j = 0; runtime->survey && j < json_array_size(points); j++) {
            print_runtime(runtime, json_object_get(json_array_get(points, j), "params"), &limits,
                          screen);
        }
        json_decref(points);
    }
    free(limits.cores);
    return ok;
}

im_exit im_doctor(const im_spec *spec, im_error *err)
{
    if (json_array_size(spec->targets)) {
        im_error_write(err, "doctor takes no file; run `infermeter doctor` alone");
        return IM_EXIT_USAGE;
    }
    im_buffer text = {0};
    const im_screen screen = {&text, im_screen_has_colour(STDOUT_FILENO)};
    json_t *system = im_system_describe("", 0);
    print_machine(system, &screen);
    print_noise(&screen);
    bool ok = print_runtimes(spec, &screen, err);
    print_advice(system, &screen);
    ok = ok && im_file_write("-", im_buffer_bytes(&text), err);
    json_decref(system);
    im_buffer_free(&text);
    return ok ? IM_EXIT_OK : IM_EXIT_USAGE;
}
