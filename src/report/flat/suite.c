#include "base/file.h"
#include "base/jsonprint.h"
#include "base/str.h"
#include "document/chart/bars.h"
#include "report/csv/field.h"
#include "report/flat/suite_tables.h"
#include "report/report.h"

#include <stdio.h>

static const struct {
    const char *file;
    const char *key;
    const char *title;
    const char *unit;
    im_label (*format)(double value);
} charts[] = {
    {"tokens_per_sec.png", "tokens_per_sec", "Tokens a second, replayed (higher is better)",
     "tokens/s", im_units_count},
    {"mb_per_sec.png", "mb_per_sec", "Bytes a second, replayed (higher is better)", "MiB/s",
     im_units_number},
    {"load_time_ms.png", "cold_load_time_ms", "Load in a fresh process (lower is better)", "ms",
     im_units_number},
    {"tokens_produced.png", "tokens_produced", "Tokens produced", "tokens", im_units_count},
};

/* Empties the buffer. */
static bool save(const char *folder, const char *name, im_buffer *content, im_error *err)
{
    char *path = im_path_join(folder, name);
    bool ok = im_file_write(path, im_buffer_bytes(content), err);
    im_buffer_free(content);
    free(path);
    return ok;
}

static bool save_json(const char *folder, const char *name, const json_t *value, im_error *err)
{
    im_buffer text = {0};
    im_json_print(&text, value);
    return save(folder, name, &text, err);
}

static bool save_csv(const char *folder, const char *name, const char *const *keys,
                     const json_t *rows, im_error *err)
{
    im_buffer text = {0};
    for (const char *const *key = keys; *key; key++) {
        im_csv_text(&text, *key);
    }
    im_csv_end_row(&text);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        for (const char *const *key = keys; *key; key++) {
            const json_t *value = json_object_get(json_array_get(rows, i), *key);
            if (json_is_number(value)) {
                im_csv_number(&text, json_number_value(value));
            } else {
                im_csv_text(&text, json_string_value(value));
            }
        }
        im_csv_end_row(&text);
    }
    return save(folder, name, &text, err);
}

/* Each text's heading, by its name. */
static json_t *headings_of(const im_result *result)
{
    json_t *headings = json_object();
    for (size_t i = 0; i < result->group_count; i++) {
        const im_group *group = result->groups[i];
        im_json_set_text(headings, im_json_text(group->cases[0].params, "text", ""), group->label);
    }
    return headings;
}

static bool save_chart(const char *folder, size_t which, const json_t *summary,
                       const json_t *headings, im_error *err)
{
    char *mean = im_str_format("%s_mean", charts[which].key);
    char *deviation = im_str_format("%s_std", charts[which].key);
    im_bar *bars = im_alloc(json_array_size(summary), sizeof *bars);
    bool spread = false;
    for (size_t i = 0; i < json_array_size(summary); i++) {
        const json_t *row = json_array_get(summary, i);
        bars[i] = (im_bar){im_json_text(headings, im_json_text(row, "case", ""), ""),
                           im_json_text(row, "impl", ""), im_json_number(row, mean, 0),
                           im_json_number(row, deviation, 0)};
        spread |= bars[i].spread > 0;
    }
    const char *note = spread ? "Mean over processes; a whisker is one standard deviation each way"
                     : json_array_size(summary) ? NULL
                                                : "Nothing was measured";
    im_drawing drawing;
    im_buffer image = {0};
    im_bars_lay_out(&(im_bar_chart){charts[which].title, note, charts[which].unit,
                                    charts[which].format, bars, json_array_size(summary)},
                    &drawing);
    bool ok =
        im_drawing_png(&drawing, &image, err) && save(folder, charts[which].file, &image, err);
    im_buffer_free(&image);
    im_drawing_free(&drawing);
    free(bars);
    free(deviation);
    free(mean);
    return ok;
}

static bool check(const im_spec *spec, const im_result *result, im_error *err)
{
    (void)result;
    const char *folder = im_json_text(spec->values, "out", NULL);
    char *path = folder ? im_path_join(folder, "benchmark_results.json") : NULL;
    bool ok = !path || (im_file_make_folders(folder, err) && im_file_check_writable(path, err));
    free(path);
    return ok;
}

static bool write_folder(const im_spec *spec, const im_result *result, im_error *err)
{
    const char *folder = im_json_text(spec->values, "out", NULL);
    if (!folder) {
        return true;
    }
    json_t *results = NULL;
    json_t *summary = NULL;
    json_t *metadata = im_suite_metadata(result);
    json_t *headings = headings_of(result);
    im_suite_tables(result, &results, &summary);
    bool ok = save_json(folder, "benchmark_results.json", results, err)
           && save_csv(folder, "benchmark_results.csv", im_suite_result_keys, results, err)
           && save_json(folder, "benchmark_summary.json", summary, err)
           && save_csv(folder, "benchmark_summary.csv", im_suite_summary_keys, summary, err)
           && save_json(folder, "metadata.json", metadata, err);
    for (size_t i = 0; ok && i < IM_COUNT(charts); i++) {
        ok = save_chart(folder, i, summary, headings, err);
    }
    if (ok && !im_spec_given(spec, "out")) {
        fprintf(stderr, "Tables and charts are in %s\n", folder);
    }
    json_decref(headings);
    json_decref(metadata);
    json_decref(summary);
    json_decref(results);
    return ok;
}

const im_report im_suite_report = {
    IM_REPORT_OPTION(
        "out", "DIR",
        "a folder for tables and charts (with no tokenizer named: benchmark_results/TIME)"),
    .command = "tokenizers", .rebuilt = true, .check = check, .write = write_folder};
