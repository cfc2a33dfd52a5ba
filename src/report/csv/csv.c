#include "report/csv/csv.h"

#include "base/str.h"
#include "report/csv/field.h"

#include <math.h>

/* One function lists the columns for the header and for the rows, so that they cannot part. */
typedef struct {
    im_buffer *out;
    bool header;
} row;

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

static void add_figures(const row *r, const im_case *record)
{
    const im_summary *s = &record->summary;
    number(r, "samples", (double)s->sample_count);
    number(r, "mean_ms", s->mean_ns / 1e6);
    number(r, "p50_ms", s->p50_ns / 1e6);
    number(r, "p90_ms", s->p90_ns / 1e6);
    number(r, "p95_ms", s->p95_ns / 1e6);
    number(r, "p99_ms", s->p99_ns / 1e6);
    number(r, "min_ms", s->min_ns / 1e6);
    number(r, "max_ms", s->max_ns / 1e6);
    number(r, "load_ms", s->load_ns / 1e6);
    number(r, "cold_first_inference_ms", s->first_call_ns / 1e6);
    number(r, "cpu_ms_per_call", record->cpu_ns_per_call / 1e6);
    number(r, "peak_rss_mb", record->peak_bytes / (1 << 20));
    static const char *const details[] = {"examples_per_second", "mb_per_sec",
                                          "bandwidth_gb_per_sec", "score"};
    for (size_t i = 0; i < IM_COUNT(details); i++) {
        number(r, details[i], im_json_number(record->details, details[i], NAN));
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

static void add_row(const row *r, const im_case *record, const im_group *group, json_t *columns)
{
    text(r, "name", record->name);
    text(r, "kind", record->kind);
    text(r, "status", im_status_name(record->status));
    add_figures(r, record);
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
    json_object_foreach (columns, column, unused) {
        add_value(r, column, json_object_get(params, column));
    }
    json_decref(params);
    im_csv_end_row(r->out);
}

static void format(const im_result *result, im_buffer *out)
{
    json_t *columns = json_object();
    for (size_t i = 0; i < result->group_count; i++) {
        for (size_t j = 0; j < result->groups[i]->case_count; j++) {
            json_object_update_new(columns, flat_params(&result->groups[i]->cases[j]));
        }
    }
    add_row(&(row){out, true}, &(im_case){0}, NULL, columns);
    for (size_t i = 0; i < result->group_count; i++) {
        for (size_t j = 0; j < result->groups[i]->case_count; j++) {
            add_row(&(row){out, false}, &result->groups[i]->cases[j], result->groups[i], columns);
        }
    }
    json_decref(columns);
}

static const im_option_set options = {
    "Reports",
    (const im_option[]){
        {"export-csv", "FILE", IM_OPTION_TEXT, .help = "save a table with a row for each case"},
        {0},
    },
};

const im_report im_csv_report = {.options = &options, .key = "export_csv", .format = format};
