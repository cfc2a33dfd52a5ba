#include "report/flat/suite_tables.h"

#include "base/str.h"
#include "stats/summary.h"

#include <ctype.h>
#include <string.h>
#include <unistd.h>

const char *const im_suite_result_keys[] = {"impl",
                                            "case",
                                            "status",
                                            "cold_load_time_ms",
                                            "warm_load_time_ms",
                                            "tokens_produced",
                                            "bytes_processed",
                                            "avg_time_ms",
                                            "tokens_per_sec",
                                            "mb_per_sec",
                                            "notes",
                                            NULL};

const char *const im_suite_summary_keys[] = {"impl",
                                             "case",
                                             "n",
                                             "tokens_per_sec_mean",
                                             "tokens_per_sec_std",
                                             "cold_load_time_ms_mean",
                                             "cold_load_time_ms_std",
                                             "warm_load_time_ms_mean",
                                             "warm_load_time_ms_std",
                                             "mb_per_sec_mean",
                                             "mb_per_sec_std",
                                             "tokens_produced_mean",
                                             "tokens_produced_std",
                                             NULL};

static json_t *begin_row(const im_case *record)
{
    return json_pack("{sO? sO?}", "impl", json_object_get(record->params, "implementation"), "case",
                     json_object_get(record->params, "text"));
}

/* With no series, the row of a failure. */
static json_t *result_row(const im_case *record, const im_series *series, double warm_load_ms)
{
    int64_t tokens = series ? im_json_int(record->details, "tokens_produced", 0) : 0;
    int64_t bytes = series ? im_json_int(record->details, "bytes_processed", 0) : 0;
    double mean_ns = series ? im_stats_mean(series->samples_ns, series->sample_count) : 0;
    double calls_per_second = series ? 1e9 / mean_ns : 0;
    char *notes = im_str_format("%sids in: %s",
                                im_json_flag(record->details, "repeated") ? "repeated text; " : "",
                                im_json_text(record->details, "result_type", "list"));
    json_t *row = begin_row(record);
    im_json_set_text(row, "status", series ? "OK" : "FAIL");
    im_json_set_number(row, "cold_load_time_ms", series ? series->load_ns / 1e6 : 0);
    im_json_set_number(row, "warm_load_time_ms", warm_load_ms);
    im_json_set_int(row, "tokens_produced", tokens);
    im_json_set_int(row, "bytes_processed", bytes);
    im_json_set_number(row, "avg_time_ms", mean_ns / 1e6);
    im_json_set_number(row, "tokens_per_sec", (double)tokens * calls_per_second);
    im_json_set_number(row, "mb_per_sec", (double)bytes / (1 << 20) * calls_per_second);
    im_json_set_text(row, "notes", series ? notes : record->error);
    free(notes);
    return row;
}

static json_t *summary_row(const im_case *record, const json_t *rows)
{
    static const char *const keys[] = {"tokens_per_sec", "cold_load_time_ms", "warm_load_time_ms",
                                       "mb_per_sec", "tokens_produced"};
    size_t count = json_array_size(rows);
    double *values = im_alloc(count, sizeof *values);
    json_t *row = begin_row(record);
    im_json_set_int(row, "n", (int64_t)count);
    for (size_t key = 0; key < IM_COUNT(keys); key++) {
        for (size_t i = 0; i < count; i++) {
            values[i] = im_json_number(json_array_get(rows, i), keys[key], 0);
        }
        const char *const *names = &im_suite_summary_keys[3 + 2 * key];
        im_json_set_number(row, names[0], im_stats_mean(values, count));
        im_json_set_number(row, names[1], count > 1 ? im_stats_deviation(values, count) : 0);
    }
    free(values);
    return row;
}

static void add_case(const im_case *record, size_t repeats, json_t *results, json_t *summary)
{
    const json_t *warm_loads = json_object_get(record->details, "warm_loads_ms");
    json_t *rows = json_array();
    for (size_t i = 0; i < repeats && record->status != IM_STATUS_SKIPPED; i++) {
        /* A repeat that was interrupted never came to its second load. */
        const json_t *warm_load = json_array_get(warm_loads, i);
        if (record->status != IM_STATUS_OK) {
            json_array_append_new(results, result_row(record, NULL, 0));
        } else if (json_is_number(warm_load) && i < record->repeat_count) {
            json_array_append_new(
                rows, result_row(record, &record->repeats[i].whole, json_number_value(warm_load)));
        }
    }
    if (json_array_size(rows)) {
        json_array_extend(results, rows);
        json_array_append_new(summary, summary_row(record, rows));
    }
    json_decref(rows);
}

void im_suite_tables(const im_result *result, json_t **results, json_t **summary)
{
    *results = json_array();
    *summary = json_array();
    for (size_t i = 0; i < result->group_count; i++) {
        const im_group *group = result->groups[i];
        size_t repeats = 1;
        for (size_t j = 0; j < group->case_count; j++) {
            repeats = IM_MAX(repeats, group->cases[j].repeat_count);
        }
        for (size_t j = 0; j < group->case_count; j++) {
            add_case(&group->cases[j], repeats, *results, *summary);
        }
    }
}

static void take(json_t *object, const char *key, const json_t *source, const char *source_key)
{
    json_t *value = json_object_get(source, source_key);
    json_object_set_new(object, key, value ? json_deep_copy(value) : json_null());
}

/* The value of --device on the run's command line, where any letter case will do. */
static json_t *device_of(const json_t *words)
{
    const char *device = "cpu";
    for (size_t i = 0; i < json_array_size(words); i++) {
        const char *word = json_string_value(json_array_get(words, i));
        if (im_str_equal(word, "--device")) {
            device = json_string_value(json_array_get(words, ++i));
        } else if (word && im_str_starts(word, "--device=")) {
            device = word + strlen("--device=");
        }
    }
    char *lower = im_str_copy(device);
    for (char *c = lower; c && *c; c++) {
        *c = (char)tolower((unsigned char)*c);
    }
    json_t *json = im_json_from_text(lower);
    free(lower);
    return json;
}

json_t *im_suite_metadata(const im_result *result)
{
    static const char *const backend_keys[] = {
        "torch", "torch_cuda_is_available", "torch_cuda_device_count", "torch_cuda_device_name_0"};
    const json_t *python = json_object_get(result->details, "environment");
    json_t *metadata = json_object();
    char *folder = getcwd(NULL, 0);
    take(metadata, "timestamp", result->system, "time");
    im_json_set_text(metadata, "cwd", folder);
    json_object_set_new(metadata, "device_arg", device_of(result->command));
    take(metadata, "platform", result->system, "platform");
    take(metadata, "python", python, "python");
    take(metadata, "processor", result->system, "cpu");
    take(metadata, "cpu_count_logical", result->system, "logical_cores");
    take(metadata, "ram_total_bytes", result->system, "memory_bytes");
    take(metadata, "nvidia_smi", python, "nvidia_smi");
    take(metadata, "rocm_smi", python, "rocm_smi");
    json_t *versions = json_pack("{sn sn sn ss}", "tiktoken", "transformers", "matplotlib",
                                 "infermeter", IM_VERSION);
    json_object_update(versions, json_object_get(python, "versions"));
    json_object_set_new(metadata, "versions", versions);
    for (size_t i = 0; i < IM_COUNT(backend_keys); i++) {
        take(im_json_child_object(metadata, "backends"), backend_keys[i],
             json_object_get(python, "backends"), backend_keys[i]);
    }
    free(folder);
    return metadata;
}
