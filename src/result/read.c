#include "result/read.h"

#include "base/jsonfile.h"
#include "base/str.h"
#include "base/textfile.h"
#include "result/upgrade.h"
#include "result/write.h"

#include <math.h>
#include <string.h>

/* Above any time in nanoseconds and any count, and low enough that sums of them stay finite. */
static const double LARGEST = 0x1p62;

enum {
    MOST_FIGURES = 256,
    MOST_PHASES = 16,
};

#define SERIES_KEYS                                                                                \
    "name", "import_ms", "load_ms", "cold_first_inference_ms", "warm_latency_ms",                  \
        "weak_percentiles", "repeats", "samples_ns"

static const char *const result_keys[] = {"schema",      "command", "system", "interrupted",
                                          "comparisons", "groups",  "cases",  NULL};
static const char *const group_keys[] = {"label",       "threshold",  "precision",  "t_level",
                                         "interval_ns", "stopped_by", "elapsed_ns", "axes",
                                         "relation",    "parts",      "search",     "source",
                                         "compared_by", "pooled",     NULL};
static const char *const stage_keys[] = {SERIES_KEYS, NULL};
static const char *const case_keys[] = {
    SERIES_KEYS,  "kind",       "group",       "params",          "status",
    "error",      "warnings",   "peak_rss_mb", "cpu_ms_per_call", "calls_per_sample",
    "input_sets", "stages",     "id",          "subject",         "axes",
    "figures",    "other_load", "waiting_ms",  "phases",          NULL};

static void keep_other_keys(json_t *details, const json_t *json, const char *const *known)
{
    json_object_update(details, (json_t *)json);
    for (; *known; known++) {
        json_object_del(details, *known);
    }
}

static bool refuse(const char *key, const char *wanted, im_error *err)
{
    return im_fail(err, "\"%s\" is not %s", key, wanted);
}

static bool is_amount(const json_t *value)
{
    return json_is_number(value) && json_number_value(value) >= 0
        && json_number_value(value) < LARGEST;
}

/* Leaves the value as it is when the key is absent or null. */
static bool read_amount(const json_t *json, const char *key, double *value, im_error *err)
{
    const json_t *found = json_object_get(json, key);
    if (!found || json_is_null(found)) {
        return true;
    }
    *value = json_number_value(found);
    return is_amount(found) || refuse(key, "a number of at least 0", err);
}

static bool read_count(const json_t *json, const char *key, size_t least, size_t *count,
                       im_error *err)
{
    double value = (double)least;
    bool ok = read_amount(json, key, &value, err);
    *count = ok ? IM_MAX((size_t)value, least) : least;
    return ok;
}

static bool read_amounts(const json_t *list, const char *key, double **values, size_t *count,
                         im_error *err)
{
    bool ok = json_is_array(list);
    for (size_t i = 0; ok && i < json_array_size(list); i++) {
        *IM_PUSH(*values, *count) = json_number_value(json_array_get(list, i));
        ok = is_amount(json_array_get(list, i));
    }
    return ok || refuse(key, "a list of times", err);
}

static size_t size_of(const json_t *json, const char *key)
{
    return json_array_size(json_object_get(json, key));
}

static const json_t *item(const json_t *json, const char *key, size_t index)
{
    return json_array_get(json_object_get(json, key), index);
}

/* `json` is a case or a stage. */
static bool read_series(const json_t *json, size_t index, im_series *series, im_error *err)
{
    const json_t *repeat = item(json, "repeats", index);
    series->import_ns = series->load_ns = series->first_call_ns = NAN;
    return read_amount(repeat, "import_ns", &series->import_ns, err)
        && read_amount(repeat, "load_ns", &series->load_ns, err)
        && read_amount(repeat, "first_call_ns", &series->first_call_ns, err)
        && read_amounts(item(json, "samples_ns", index), "samples_ns", &series->samples_ns,
                        &series->sample_count, err);
}

static bool read_slices(const json_t *json, im_repeat *repeat, im_error *err)
{
    size_t left = repeat->whole.sample_count;
    json_int_t last_round = 0;
    for (size_t i = 0; i < size_of(json, "slice_samples"); i++) {
        const json_t *round = item(json, "slice_rounds", i);
        json_int_t size = json_integer_value(item(json, "slice_samples", i));
        if (!json_is_integer(round) || json_integer_value(round) < last_round) {
            return refuse("slice_rounds", "a rising number for each slice", err);
        }
        if (size <= 0 || (size_t)size > left) {
            left = 1;
            break;
        }
        last_round = json_integer_value(round);
        left -= (size_t)size;
        *IM_PUSH(repeat->slices, repeat->slice_count) =
            (im_slice){.round = (size_t)last_round,
                       .sample_count = (size_t)size,
                       .crowding = fmax(0, json_number_value(item(json, "slice_crowding", i)))};
    }
    return left == 0 || im_fail(err, "\"slice_samples\" does not add up to its samples");
}

static bool read_waits(const json_t *json, im_repeat *repeat, im_error *err)
{
    size_t next = 0;
    for (size_t i = 0; i < size_of(json, "waits"); i++) {
        const json_t *pair = item(json, "waits", i);
        const im_wait wait = {(size_t)json_integer_value(json_array_get(pair, 0)),
                              json_number_value(json_array_get(pair, 1))};
        if (wait.sample < next || wait.sample >= repeat->whole.sample_count || wait.ns <= 0
            || wait.ns >= repeat->whole.samples_ns[wait.sample]) {
            return refuse("waits", "a list of samples' numbers, each with a part of its time", err);
        }
        next = wait.sample + 1;
        *IM_PUSH(repeat->waits, repeat->wait_count) = wait;
    }
    return true;
}

static bool read_repeat(const json_t *json, size_t index, im_case *record, im_error *err)
{
    const json_t *entry = item(json, "repeats", index);
    const json_t *yardstick = json_object_get(entry, "yardstick_ns");
    im_repeat *repeat = im_case_add_repeat(record);
    size_t peak_bytes = 0;
    repeat->cpu_ns = json_is_null(json_object_get(entry, "cpu_ns")) ? NAN : 0;
    bool ok = read_series(json, index, &repeat->whole, err) && read_slices(entry, repeat, err)
           && read_waits(entry, repeat, err) && read_amount(entry, "cpu_ns", &repeat->cpu_ns, err)
           && read_count(entry, "peak_bytes", 0, &peak_bytes, err)
           && read_count(entry, "warmup_calls", 0, &repeat->warmup_calls, err)
           && (!yardstick
               || read_amounts(yardstick, "yardstick_ns", &repeat->yardstick_ns,
                               &repeat->yardstick_count, err));
    for (size_t i = 0; ok && i < record->stage_count; i++) {
        ok = read_series(item(json, "stages", i), index, &repeat->stages[i], err);
    }
    repeat->peak_bytes = peak_bytes;
    repeat->unsettled = im_json_flag(entry, "unsettled");
    repeat->denormals = im_json_flag(entry, "denormals");
    return ok || im_error_context(err, "repeat %zu", index + 1);
}

static bool has_repeats(const json_t *json, size_t count, im_error *err)
{
    return (size_of(json, "samples_ns") == count && size_of(json, "repeats") == count)
        || refuse("samples_ns", "one list for each of \"repeats\"", err);
}

static bool read_stages(const json_t *json, im_case *record, im_error *err)
{
    bool ok = true;
    for (size_t i = 0; ok && i < size_of(json, "stages"); i++) {
        const json_t *stage = item(json, "stages", i);
        im_case_add_stage(record, im_json_text(stage, "name", ""));
        keep_other_keys(record->stages[i].details, stage, stage_keys);
        ok = has_repeats(stage, size_of(json, "repeats"), err)
          || im_error_context(err, "stage \"%s\"", record->stages[i].name);
    }
    return ok;
}

static bool read_phases(const json_t *json, im_case *record, im_error *err)
{
    bool ok = size_of(json, "phases") <= MOST_PHASES || refuse("phases", "a short list", err);
    for (size_t i = 0; ok && i < size_of(json, "phases"); i++) {
        const json_t *saved = item(json, "phases", i);
        im_case *phase = im_case_add_phase(record, im_json_text(saved, "name", ""));
        ok = has_repeats(saved, record->repeat_count, err);
        for (size_t j = 0; ok && j < record->repeat_count; j++) {
            ok = read_repeat(saved, j, phase, err);
        }
        ok = ok || im_error_context(err, "phase \"%s\"", phase->name);
    }
    return ok;
}

static bool read_status(const json_t *json, im_case *record, im_error *err)
{
    record->error = im_str_copy(im_json_text(json, "error", NULL));
    for (record->status = IM_STATUS_SKIPPED;; record->status--) {
        if (im_str_equal(im_status_name(record->status), im_json_text(json, "status", NULL))) {
            return true;
        }
        if (record->status == IM_STATUS_OK) {
            return refuse("status", "one that this version knows", err);
        }
    }
}

static void read_figures(const json_t *figures, im_case *record)
{
    const char *key = NULL;
    json_t *figure = NULL;
    json_object_foreach ((json_t *)figures, key, figure) {
        double value = im_json_number(figure, "value", NAN);
        if (!isnan(value)) {
            im_metric *metric = im_metric_foreign(key, im_json_text(figure, "unit", ""));
            *IM_PUSH(record->figures, record->figure_count) =
                (im_figure){metric, value, im_json_number(figure, "low", NAN),
                            im_json_number(figure, "high", NAN), .foreign = metric};
        }
    }
}

static bool read_case(const json_t *json, im_result *result, json_t *names, im_error *err)
{
    const char *name = im_json_text(json, "name", NULL);
    const char *kind = im_json_text(json, "kind", NULL);
    const json_t *params = json_object_get(json, "params");
    int64_t group = im_json_int(json, "group", -1);
    if (!name || !kind || !json_is_object(params) || group < 0
        || (size_t)group >= result->group_count) {
        return im_fail(err, "a case lacks its \"name\", \"kind\", \"params\" or \"group\"");
    }
    if (json_object_get(names, name)) {
        return im_fail(err, "two cases are called \"%s\"", name);
    }
    json_object_set(names, name, (json_t *)json);
    im_case *record = im_group_add_case(result->groups[group], name, kind, params);
    keep_other_keys(record->details, json, case_keys);
    double load = im_json_number(json, "other_load", NAN);
    record->other_load = load >= 0 && load <= 1 ? load : NAN;
    read_figures(json_object_get(json, "figures"), record);
    bool ok = read_status(json, record, err)
           && read_count(json, "calls_per_sample", 1, &record->calls_per_sample, err)
           && read_count(json, "input_sets", 1, &record->input_set_count, err)
           && has_repeats(json, size_of(json, "repeats"), err) && read_stages(json, record, err);
    size_t samples = 0;
    for (size_t i = 0; ok && i < size_of(json, "repeats"); i++) {
        ok = read_repeat(json, i, record, err);
        samples += record->repeats[i].whole.sample_count;
    }
    ok = ok && read_phases(json, record, err)
      && (samples || record->status != IM_STATUS_OK || im_fail(err, "it is ok but has no samples"));
    return ok || im_error_context(err, "case \"%s\"", name);
}

/* Cases whose relation only a later release knows are not compared. */
static im_relation read_relation(const json_t *json)
{
    return json_object_get(json, "apart") ? IM_APART
         : im_json_flag(json, "search")   ? IM_SEARCH
         : im_json_flag(json, "parts")
                   || !im_str_equal(im_json_text(json, "relation", "rivals"), "rivals")
             ? IM_PARTS
             : IM_RIVALS;
}

static bool read_group(const json_t *json, im_result *result, im_error *err)
{
    im_group *group = im_group_create(im_json_text(json, "label", ""));
    *IM_PUSH(result->groups, result->group_count) = group;
    keep_other_keys(group->details, json, group_keys);
    group->stopped_by = im_str_copy(im_json_text(json, "stopped_by", NULL));
    group->relation = read_relation(json);
    group->same_hardware = im_json_flag(json_object_get(json, "apart"), "same_hardware");
    group->unpooled = !im_json_flag(json, "pooled");
    group->by_median = im_str_equal(im_json_text(json, "compared_by", "p50"), "p50");
    group->source = (size_t)im_json_int(json, "source", -1);
    im_axes_add_all(&group->axes, json_object_get(json, "axes"));
    return read_amount(json, "threshold", &group->threshold, err)
        && read_amount(json, "precision", &group->precision, err)
        && read_amount(json, "interval_ns", &group->interval_ns, err)
        && read_amount(json, "elapsed_ns", &group->elapsed_ns, err)
        && read_amount(json, "t_level", &group->level, err)
        && (group->level < 1 || refuse("t_level", "below 1", err));
}

static im_agreement read_agreement(const json_t *outputs)
{
    return (im_agreement){json_is_boolean(json_object_get(outputs, "agree")),
                          im_json_flag(outputs, "agree"),
                          im_json_number(outputs, "max_abs", NAN),
                          im_json_number(outputs, "cosine", NAN),
                          (size_t)IM_MAX(im_json_int(outputs, "sets", 0), 0),
                          (size_t)IM_MAX(im_json_int(outputs, "elements", 0), 0)};
}

static im_comparison read_comparison(const json_t *json)
{
    im_ratio saved = {im_json_number(json, "ratio", NAN), im_json_number(json, "low", NAN),
                      im_json_number(json, "high", NAN)};
    im_comparison comparison = {
        .made = saved.ratio > 0
             && !(saved.low <= 0 || saved.low > saved.ratio || saved.high < saved.ratio),
        .estimate = saved};
    for (im_verdict verdict = 0; verdict <= IM_WORSE; verdict++) {
        if (im_str_equal(im_figure_verdict_name(verdict), im_json_text(json, "verdict", NULL))) {
            comparison.verdict = verdict;
        }
    }
    return comparison;
}

static void finish_case(im_case *record, const im_group *group, const json_t *json,
                        const json_t *comparison)
{
    const char *subject = im_json_text(json, "subject", record->subject);
    const char *id = im_json_text(json, "id", NULL);
    im_case_identify(record, group, subject, subject, json_object_get(json, "axes"));
    if (id) {
        free(record->id);
        record->id = im_str_copy(id);
    }
    json_array_extend(record->warnings, json_object_get(json, "warnings"));
    record->outputs = read_agreement(json_object_get(comparison, "outputs"));
    record->comparison = read_comparison(comparison);
    const json_t *changes = json_object_get(comparison, "figures");
    for (size_t i = 0; i < record->figure_count; i++) {
        im_figure *figure = &record->figures[i];
        figure->change = read_comparison(json_object_get(changes, figure->metric->key));
    }
}

static bool finish_group(im_group *group, const json_t *json, const json_t *cases,
                         const json_t *comparisons, im_error *err)
{
    if (group->case_count && !json_object_get(json, "axes")) {
        im_upgrade_axes(group);
    }
    for (size_t i = 0; i < group->case_count; i++) {
        im_case *record = &group->cases[i];
        finish_case(record, group, json_object_get(cases, record->name),
                    json_object_get(comparisons, record->name));
    }
    return group->case_count || im_fail(err, "a group has no cases");
}

static bool read_body(const json_t *json, im_result *result, im_error *err)
{
    json_t *cases = json_object();
    json_t *comparisons = json_object();
    bool ok = (json_is_array(json_object_get(json, "cases")) || refuse("cases", "a list", err))
           && (size_of(json, "groups") <= size_of(json, "cases")
               || im_fail(err, "a group has no cases"));
    for (size_t i = 0; ok && i < size_of(json, "groups"); i++) {
        ok = read_group(item(json, "groups", i), result, err);
    }
    for (size_t i = 0; ok && i < size_of(json, "cases"); i++) {
        ok = read_case(item(json, "cases", i), result, cases, err);
    }
    for (size_t i = 0; ok && i < size_of(json, "comparisons"); i++) {
        const json_t *comparison = item(json, "comparisons", i);
        json_object_set(comparisons, im_json_text(comparison, "case", ""), (json_t *)comparison);
    }
    for (size_t i = 0; ok && i < result->group_count; i++) {
        ok = finish_group(result->groups[i], item(json, "groups", i), cases, comparisons, err);
    }
    json_decref(cases);
    json_decref(comparisons);
    return ok || im_fail(err, "is damaged: %s; restore it, or measure again", err->message);
}

static bool check_schema(const json_t *json, im_error *err)
{
    const char *schema = im_json_text(json, "schema", "");
    if (im_str_equal(schema, IM_RESULT_SCHEMA)) {
        return true;
    }
    return im_str_starts(schema, "infermeter/")
             ? im_fail(err,
                       "has the format %.40s, and this version reads only " IM_RESULT_SCHEMA
                       "; use a newer infermeter",
                       schema)
             : im_fail(err, "is not a result of infermeter; name a file that --export-json wrote");
}

static bool check_figure_count(const im_result *result, im_error *err)
{
    const im_metric **metrics = im_result_metrics(result);
    size_t count = 0;
    while (metrics[count]) {
        count++;
    }
    free(metrics);
    return count <= MOST_FIGURES
        || im_fail(err, "has over %d kinds of figure, which is the limit; leave some out",
                   MOST_FIGURES);
}

bool im_result_from_json(const json_t *json, im_result *result, im_error *err)
{
    *result = (im_result){.system = json_incref(json_object_get(json, "system")),
                          .command = json_incref(json_object_get(json, "command")),
                          .details = json_object(),
                          .interrupted = im_json_flag(json, "interrupted")};
    keep_other_keys(result->details, json, result_keys);
    return check_schema(json, err)
        && (size_of(json, "cases") <= IM_MAX_SAVED_CASES
            || im_fail(err, "has over %d cases, which is the limit; report on fewer at a time",
                       IM_MAX_SAVED_CASES))
        && read_body(json, result, err) && check_figure_count(result, err);
}

/* A file that begins as ours do and is not JSON has been cut or edited; any other is foreign. */
static bool parse(const im_buffer *text, json_t **json, im_error *err)
{
    const char *start = im_buffer_text(text);
    if (start[strspn(start, " \t\n")] == '\0') {
        return im_fail(err, "is empty; name a file that --export-json wrote");
    }
    return im_jsonfile_parse(im_buffer_bytes(text), 1, json, err)
        || (strchr("{/#", start[strspn(start, " \t\n")])
                ? im_fail(err, "is cut short or damaged (%.*s); restore it, or measure again",
                          (int)(strrchr(err->message, ';') - err->message), err->message)
                : check_schema(NULL, err));
}

bool im_result_read(const char *path, im_result *result, im_error *err)
{
    im_buffer text = {0};
    json_t *json = NULL;
    *result = (im_result){0};
    if (!im_textfile_read(path, &text, err)) {
        im_buffer_free(&text);
        return false;
    }
    bool ok = parse(&text, &json, err);
    im_buffer_free(&text);
    ok = ok && im_result_from_json(json, result, err);
    json_decref(json);
    return ok || im_error_context(err, "%s", path);
}
