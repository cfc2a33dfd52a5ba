#include "cli/doctor.h"

#include "base/str.h"
#include "base/units.h"
#include "cli/conclusion.h"
#include "host/capacity.h"
#include "host/clock.h"
#include "host/system.h"
#include "host/yardstick.h"
#include "measure/supervisor/throwaway.h"
#include "runtime/registry.h"
#include "spec/sweep.h"
#include "stats/summary.h"

#include <math.h>

#define FINDING "finding"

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

static void heading(im_block *table, const char *title)
{
    im_table_text(table, "topic", IM_KEY | IM_BOLD, title);
}

static void add_machine(const json_t *system, im_block *table)
{
    heading(table, "processor");
    im_table_cell(table, FINDING, IM_WORDS, "%s (%s, %s), %lld of %lld cores usable",
                  im_json_text(system, "cpu", "?"), im_json_text(system, "architecture", "?"),
                  im_json_text(system, "simd", "?"),
                  (long long)im_json_int(system, "usable_cores", 0),
                  (long long)im_json_int(system, "logical_cores", 0));
    heading(table, "memory");
    im_table_cell(table, FINDING, IM_WORDS, "%s, %s free",
                  im_units_bytes(im_json_number(system, "memory_bytes", NAN)).text,
                  im_units_bytes((double)im_capacity_free_bytes("")).text);
    heading(table, "system");
    im_table_cell(table, FINDING, IM_WORDS, "%s, %s", im_json_text(system, "os", "?"),
                  im_json_text(system, "platform", "?"));
    const json_t *gpus = json_object_get(system, "gpus");
    heading(table, "GPUs");
    im_buffer names = {0};
    for (size_t i = 0; i < json_array_size(gpus); i++) {
        im_buffer_separate(&names, ", ");
        im_buffer_puts(&names, json_string_value(json_array_get(gpus, i)));
    }
    im_table_text(table, FINDING, IM_WORDS, names.size ? names.data : "no NVIDIA GPU found");
    im_buffer_free(&names);
}

static void add_noise(im_block *table)
{
    double samples[400];
    im_yardstick_time(samples, IM_COUNT(samples));
    im_stats_sort(samples, IM_COUNT(samples));
    double median = im_stats_percentile(samples, IM_COUNT(samples), 0.5);
    double spread = (im_stats_percentile(samples, IM_COUNT(samples), 0.95)
                     - im_stats_percentile(samples, IM_COUNT(samples), 0.05))
                  / median;
    heading(table, "clock");
    im_table_cell(table, FINDING, IM_WORDS, "%s a reading",
                  im_units_time(im_clock_grain_ns()).text);
    heading(table, "noise");
    im_table_cell(table, FINDING, IM_WORDS,
                  "a fixed %s of work varies by %.1f%% from p5 to p95: %s",
                  im_units_time(median).text, 100 * spread,
                  spread < 0.05 ? "quiet" : "noisy, so comparisons will take longer");
}

static void advise(im_block *table, bool applies, const char *advice)
{
    if (applies) {
        im_table_text(table, "topic", IM_CAUTION, "advice");
        im_table_text(table, FINDING, IM_LINES, advice);
    }
}

static void add_advice(const json_t *system, im_block *table)
{
    const char *governor = im_json_text(system, "governor", NULL);
    advise(table, governor && !im_str_equal(governor, "performance"),
           "the clock speed follows the load; `cpupower frequency-set -g performance` holds it");
    advise(table, im_json_flag(system, "on_battery"),
           "running on battery; plug in for steady figures");
    advise(table,
           im_json_number(system, "load_average", 0)
               > im_json_number(system, "logical_cores", 1) / 2,
           "other programs have been busy; close them for steady figures");
    advise(table, json_is_number(json_object_get(system, "cpu_quota")),
           "a CPU quota applies; more threads than usable cores will be throttled");
}

/* In a worker, like everything else that opens a runtime. */
static void add_runtime(const im_runtime *runtime, const json_t *params, const im_limits *limits,
                        im_block *table)
{
    im_job job = {0};
    im_answer answer = {0};
    im_error err = {0};
    heading(table, runtime->name);
    if (im_job_add_stage(&job, runtime, "survey", "", params, NULL, &err)
        && im_ask(&job, 0, IM_ASK_SURVEY, limits, &answer, &err)) {
        im_table_text(table, FINDING, IM_LINES, im_json_text(answer.facts, "survey", ""));
    } else {
        im_table_cell(table, FINDING, IM_CAUTION | IM_LINES, "not usable: %s", err.message);
    }
    im_answer_free(&answer);
    im_job_free(&job);
}

static bool add_runtimes(const im_spec *spec, im_block *table, im_error *err)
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
            add_runtime(runtime, json_object_get(json_array_get(points, j), "params"), &limits,
                        table);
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
    im_document document = {0};
    im_block *table = im_document_add(&document, IM_TABLE);
    table->headless = true;
    json_t *system = im_system_describe("", 0);
    add_machine(system, table);
    add_noise(table);
    bool ok = add_runtimes(spec, table, err);
    add_advice(system, table);
    ok = ok && im_print(&document, err);
    json_decref(system);
    im_document_free(&document);
    return ok ? IM_EXIT_OK : IM_EXIT_USAGE;
}
