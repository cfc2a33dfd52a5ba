#include "base/str.h"
#include "report/csv/field.h"
#include "report/report.h"

#include <math.h>

/* One function lists the columns for the header and for the rows, so that they cannot part. */
typedef struct {
    im_buffer *out;
    json_t *params;            /* every case's, as keys */
    const im_metric **metrics; /* likewise */
    bool compares;
    bool header;
} row;

/* The columns that every file has, whatever was measured. Any other figure follows the params. */
static const struct {
    const char *column;
    const char *figure; /* NULL for those that are not figures */
    size_t offset;      /* of their nanoseconds in im_case */
} fixed[] = {
    {"mean_ms", "mean", 0},
    {"p50_ms", "p50", 0},
    {"p90_ms", "p90", 0},
    {"p95_ms", "p95", 0},
    {"p99_ms", "p99", 0},
    {"min_ms", NULL, offsetof(im_case, summary.min_ns)},
    {"max_ms", "max", 0},
    {"load_ms", "load", 0},
    {"cold_first_inference_ms", "first", 0},
    {"cpu_ms_per_call", NULL, offsetof(im_case, cpu_ns_per_call)},
    {"peak_rss_mb", "peak", 0},
    {"examples_per_second", "examples_per_second", 0},
    {"mb_per_sec", "mb_per_second", 0},
    {"bandwidth_gb_per_sec", "bandwidth_gb_per_second", 0},
    {"score", "score", 0},
};

static void text(const row *r, const char *column, const char *value)
{
    im_csv_text(r->out, r->header ? column : value);
}

static void number(const row *r, const char *column, double value)
{
    if (r->header) {
        im_csv_text(r->out, column);
    } else {
        im_csv_number(r->out, value);
    }
}

static void add_fixed(const row *r, const im_case *record)
{
    number(r, "samples", (double)record->summary.sample_count);
    for (size_t i = 0; i < IM_COUNT(fixed); i++) {
        number(r, fixed[i].column,
               fixed[i].figure ? im_case_value(record, fixed[i].figure)
                               : *(const double *)((const char *)record + fixed[i].offset) / 1e6);
    }
}

static void add_comparison(const row *r, const im_case *record, const im_group *group)
{
    bool made = record->comparison.made;
    bool compared = made && record->outputs.compared;
    im_ratio estimate = made ? record->comparison.estimate : (im_ratio){NAN, NAN, NAN};
    text(r, "reference", made ? im_group_reference(group)->name : NULL);
    number(r, "ratio", estimate.ratio);
    number(r, "low", estimate.low);
    number(r, "high", estimate.high);
    text(r, "verdict", made ? im_verdict_name(record->comparison.verdict) : NULL);
    number(r, "outputs_max_abs", compared ? record->outputs.max_abs : NAN);
    text(r, "outputs_agree", !compared ? NULL : record->outputs.agree ? "true" : "false");
}

static void add_other_figure(const row *r, const im_case *record, const char *key)
{
    for (size_t i = 0; i < IM_COUNT(fixed); i++) {
        if (im_str_equal(fixed[i].figure, key)) {
            return;
        }
    }
    number(r, key, im_case_value(record, key));
}

static void add_change(const row *r, const im_case *record, const char *key)
{
    static const char *const parts[] = {"ratio", "ratio_low", "ratio_high"};
    const im_figure *figure = im_case_figure(record, key);
    im_ratio change =
        figure && figure->change.made ? figure->change.estimate : (im_ratio){NAN, NAN, NAN};
    const double values[] = {change.ratio, change.low, change.high};
    for (size_t i = 0; i < IM_COUNT(parts); i++) {
        char *column = im_str_format("%s_%s", key, parts[i]);
        number(r, column, values[i]);
        free(column);
    }
}

static void add_value(const row *r, const char *column, const json_t *value)
{
    char *dumped = value ? json_dumps(value, JSON_COMPACT | JSON_ENCODE_ANY) : NULL;
    text(r, column, json_is_string(value) ? json_string_value(value) : dumped);
    free(dumped);
}

/* Params typed as KEY=VALUE get a column for each key, as in dim.sequence. */
static json_t *flat_params(const im_case *record)
{
    json_t *flat = json_object();
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (record->params, key, value) {
        const char *inner_key = NULL;
        json_t *inner = NULL;
        json_object_foreach (value, inner_key, inner) {
            char *column = im_str_format("%s.%s", key, inner_key);
            json_object_set(flat, column, inner);
            free(column);
        }
        if (!json_is_object(value)) {
            json_object_set(flat, key, value);
        }
    }
    return flat;
}

static void add_row(const row *r, const im_case *record, const im_group *group)
{
    text(r, "name", record->name);
    text(r, "kind", record->kind);
    text(r, "status", im_status_name(record->status));
    add_fixed(r, record);
    add_comparison(r, record, group);

    im_buffer codes = {0};
    for (size_t i = 0; i < json_array_size(record->warnings); i++) {
        im_buffer_separate(&codes, " ");
        im_buffer_puts(&codes, im_json_text(json_array_get(record->warnings, i), "code", ""));
    }
    text(r, "warnings", codes.data);
    text(r, "error", record->error);
    im_buffer_free(&codes);

    json_t *params = flat_params(record);
    const char *column = NULL;
    json_t *unused = NULL;
    json_object_foreach (r->params, column, unused) {
        add_value(r, column, json_object_get(params, column));
    }
    json_decref(params);
    for (const im_metric **metric = r->metrics; *metric; metric++) {
        add_other_figure(r, record, (*metric)->key);
    }
    for (const im_metric **metric = r->metrics; r->compares && *metric; metric++) {
        add_change(r, record, (*metric)->key);
    }
    im_csv_end_row(r->out);
}

static void format(const im_result *result, im_buffer *out)
{
    row r = {out, json_object(), im_result_metrics(result), .header = true};
    for (im_case_cursor at = {0}; im_result_next_case(result, &at);) {
        json_object_update_new(r.params, flat_params(at.record));
        r.compares |= at.record->comparison.made;
    }
    add_row(&r, &(im_case){0}, NULL);
    r.header = false;
    for (im_case_cursor at = {0}; im_result_next_case(result, &at);) {
        add_row(&r, at.record, at.group);
    }
    json_decref(r.params);
    free(r.metrics);
}

const im_report im_csv_report = {
    IM_REPORT_OPTION("export-csv", "FILE", "save a table with a row for each case"),
    .key = "export_csv", .format = format};
