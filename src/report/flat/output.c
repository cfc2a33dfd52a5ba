#include "base/jsonprint.h"
#include "base/str.h"
#include "report/flat/latency.h"
#include "report/flat/lengths.h"
#include "report/path.h"
#include "report/report.h"

#define USUAL_PATH "artifacts/benchmarks/cpu.json"

/* NULL when the report is not wanted. */
static const char *destination(const im_spec *spec)
{
    return im_json_text(spec->values, "output", im_spec_given(spec, "model") ? USUAL_PATH : NULL);
}

static bool prints(const im_spec *spec)
{
    return (im_spec_given(spec, "model") || im_str_equal(destination(spec), "-"))
        && !im_is_exported_to(spec, "-", NULL);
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
    return im_report_check_path(spec, "output", path, true, err);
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
    bool ok = im_str_equal(path, "-") || im_json_save(path, report, err);
    ok = (!prints(spec) || im_json_save("-", report, err)) && ok;
    json_decref(report);
    return ok;
}

const im_report im_output_report = {
    IM_REPORT_OPTION("output", "FILE",
                     "save one model's figures as flat JSON (default with --model: " USUAL_PATH
                     ")"),
    .command = "run",
    .rebuilt = true,
    .check = check,
    .write = write_report,
    .prints = prints};
