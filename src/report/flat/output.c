#include "report/flat/output.h"

#include "base/file.h"
#include "base/jsonprint.h"
#include "base/str.h"
#include "report/flat/latency.h"
#include "report/flat/lengths.h"

#define USUAL_PATH "artifacts/benchmarks/cpu.json"

/* NULL when the report is not wanted. */
static const char *destination(const im_spec *spec)
{
    return im_json_text(spec->values, "output", im_spec_given(spec, "model") ? USUAL_PATH : NULL);
}

/* Whether one of the --export options names the path. */
static bool is_exported_to(const im_spec *spec, const char *path)
{
    const char *key;
    const json_t *value;
    json_object_foreach (spec->values, key, value) {
        if (im_str_starts(key, "export_") && im_file_same(json_string_value(value), path)) {
            return true;
        }
    }
    return false;
}

static bool prints(const im_spec *spec)
{
    const char *path = destination(spec);
    return path && (im_spec_given(spec, "model") || im_str_equal(path, "-"))
        && !is_exported_to(spec, "-");
}

static bool is_by_length(const im_spec *spec, const im_result *result)
{
    bool found = im_spec_given(spec, "tokenizer");
    for (im_case_cursor at = {0}; im_result_next_case(result, &at);) {
        found |= json_object_get(at.record->details, "tokenizer") != NULL;
    }
    return found;
}

static bool check(const im_spec *spec, const im_result *result, im_error *err)
{
    const char *path = destination(spec);
    if (!path) {
        return true;
    }
    size_t count =
        is_by_length(spec, result) ? im_lengths_settings(result) : im_result_case_count(result);
    if (count > 1) {
        return im_fail(
            err, "a flat report holds one model with one setting, but there are %zu; %s", count,
            im_spec_given(spec, "model") ? "name the models without --model, and use --export-json"
                                         : "use --export-json in place of --output");
    }
    if (is_exported_to(spec, path)) {
        return im_fail(err, "two reports would go to %s; give each its own file", path);
    }
    const json_t *inputs[] = {
        json_array_get(spec->targets, 0), json_object_get(spec->values, "metadata"),
        json_object_get(spec->values, "audio"), json_object_get(spec->values, "text"),
        json_object_get(spec->values, "tokenizer")};
    for (size_t i = 0; i < IM_COUNT(inputs); i++) {
        if (im_file_same(json_string_value(inputs[i]), path)) {
            return im_fail(err, "a report would overwrite the input %s; name another file", path);
        }
    }
    char *folder = im_path_folder(path);
    bool ok = im_file_make_folders(folder, err) && im_file_check_writable(path, err);
    free(folder);
    return ok;
}

/* The layouts have no place for a failure, so a case that failed gives NULL. */
static json_t *lay_out(const im_spec *spec, const im_result *result)
{
    if (is_by_length(spec, result)) {
        return im_flat_lengths(result);
    }
    const im_case *record = im_group_reference(result->groups[0]);
    return record && record->summary.sample_count ? im_flat_latency(result, record) : NULL;
}

static bool write_report(const im_spec *spec, const im_result *result, im_error *err)
{
    const char *path = destination(spec);
    json_t *report = path ? lay_out(spec, result) : NULL;
    if (!report) {
        /* A run has its own exit code for that. */
        return !path || !im_str_equal(spec->command, "report")
            || im_fail(err, "the run measured nothing, so it has no flat report; measure again");
    }
    im_buffer text = {0};
    im_json_print(&text, report);
    bool ok = im_str_equal(path, "-") || im_file_write(path, im_buffer_bytes(&text), err);
    ok = (!prints(spec) || im_file_write("-", im_buffer_bytes(&text), err)) && ok;
    json_decref(report);
    im_buffer_free(&text);
    return ok;
}

static const im_option_set options = {
    "Reports",
    (const im_option[]){
        {"output", "FILE", IM_OPTION_TEXT,
         .help = "save one model's figures as flat JSON (default with --model: " USUAL_PATH ")"},
        {0},
    },
};

const im_report im_output_report = {.options = &options,
                                    .command = "run",
                                    .rebuilt = true,
                                    .check = check,
                                    .write = write_report,
                                    .prints = prints};
