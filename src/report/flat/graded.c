#include "base/jsonprint.h"
#include "base/str.h"
#include "report/path.h"
#include "report/report.h"
#include "workload/kernel/score.h"

#include <math.h>
#include <string.h>

static const json_t *submission_of(const im_result *result)
{
    return json_array_get(json_object_get(result->details, "submissions"), 0);
}

/* The caller frees it. */
static char *artifact_path(const char *report)
{
    size_t length = strlen(report) - (im_str_ends(report, ".json") ? strlen(".json") : 0);
    return im_str_format("%.*s_artifact.json", (int)length, report);
}

static bool check(const im_spec *spec, const im_result *result, im_error *err)
{
    const char *path = im_json_text(spec->values, "output_path", NULL);
    if (!path) {
        return true;
    }
    if (json_array_size(spec->targets) > 1
        || json_array_size(json_object_get(result->details, "submissions")) > 1) {
        return im_fail(err, "--output-path holds one submission; use --export-json for several");
    }
    if (json_object_get(spec->values, "solution_path") && im_is_exported_to(spec, "-", NULL)) {
        return im_fail(err, "standard output is for the score; export to a file instead");
    }
    if (im_str_equal(path, "-")) {
        return im_fail(err, "--output-path must be a file, since another goes beside it; use "
                            "--export-json - for standard output");
    }
    char *artifact = artifact_path(path);
    bool ok = im_report_check_path(spec, "output_path", path, true, err)
           && im_report_check_path(spec, "output_path", artifact, false, err);
    free(artifact);
    return ok;
}

/* NULL if the submission has no such baseline. */
static const im_case *case_of(const im_group *group, const json_t *submission, const char *role)
{
    int64_t index = im_json_int(json_object_get(submission, "positions"), role, -1);
    return (uint64_t)index < group->case_count ? &group->cases[index] : NULL;
}

static double bandwidth_of(const im_case *record)
{
    return record ? im_json_number(record->details, "bandwidth_gb_per_sec", NAN) : NAN;
}

/* A case has a bandwidth exactly when its time counts. */
static double milliseconds_of(const im_case *record)
{
    return record && !isnan(bandwidth_of(record)) ? record->summary.p50_ns / 1e6 : NAN;
}

static json_t *test_to_json(const im_group *group, const json_t *submission)
{
    const im_case *library = case_of(group, submission, "library");
    const im_case *naive = case_of(group, submission, "naive");
    const im_case *custom = case_of(group, submission, "submission");
    json_t *json = json_pack("{sO?}", "size", json_object_get(group->details, "size"));
    im_json_set_number(json, "pytorch_ms", milliseconds_of(library));
    im_json_set_number(json, "cpu_ms", milliseconds_of(naive));
    im_json_set_number(json, "custom_ms", milliseconds_of(custom));
    im_json_set_number(json, "pytorch_bandwidth", bandwidth_of(library));
    im_json_set_number(json, "cpu_bandwidth", bandwidth_of(naive));
    im_json_set_number(json, "custom_bandwidth", bandwidth_of(custom));
    im_json_set_number(json, "speedup", bandwidth_of(custom) / bandwidth_of(library));
    im_json_set_number(json, "bandwidth_ratio", bandwidth_of(custom) / bandwidth_of(naive));
    json_object_set_new(json, "is_correct", json_boolean(custom && custom->status == IM_STATUS_OK));
    return json;
}

/* Those that bear on the verdict, and not only on the precision of a time. */
static void add_warnings(json_t *json, const im_case *record)
{
    for (size_t i = 0; record && i < json_array_size(record->warnings); i++) {
        json_t *warning = json_array_get(record->warnings, i);
        const char *code = im_json_text(warning, "code", "");
        if (im_str_equal(code, "weak_problem") || im_str_equal(code, "fails_at_other_size")
            || im_str_equal(code, "impossible_bandwidth")) {
            json_array_append(im_json_child_array(json, "warnings"), warning);
        }
    }
}

static json_t *lay_out(const im_result *result, const char *artifact)
{
    static const char *const means[][2] = {{"geometric_mean_bandwidth_ratio", "speedup"},
                                           {"arithmetic_mean_bandwidth_ratio", "mean_speedup"},
                                           {"geometric_mean_custom_vs_cpu", "speedup"},
                                           {"geometric_mean_pytorch_vs_cpu", "library_speedup"}};
    const json_t *submission = submission_of(result);
    const char *error = im_json_text(submission, "error", NULL);
    if (!im_score_has_verdict(result)) {
        return json_pack("{ss ss sf}", "status", "error", "error",
                         error ? error : "the run was interrupted", "score", 0.0);
    }
    json_t *json =
        json_pack("{ss so sO? sb sI sO? ss*}", "status", "success", "artifact_path",
                  im_json_from_text(artifact), "score", json_object_get(submission, "score"),
                  "pass_all", !error, "total_tests", (json_int_t)result->group_count,
                  "passed_tests", json_object_get(submission, "passed_sizes"), "error", error);
    for (size_t i = 0; !error && i < IM_COUNT(means); i++) {
        json_object_set(json, means[i][0], json_object_get(submission, means[i][1]));
    }
    if (im_json_flag(submission, "not_a_timing")) {
        json_object_set_new(json, "not_a_timing", json_true());
    }
    for (size_t i = 0; i < result->group_count; i++) {
        json_array_append_new(im_json_child_array(json, "results"),
                              test_to_json(result->groups[i], submission));
        add_warnings(json, case_of(result->groups[i], submission, "submission"));
    }
    return json;
}

static bool write_report(const im_spec *spec, const im_result *result, im_error *err)
{
    const char *path = im_json_text(spec->values, "output_path", NULL);
    if (!path) {
        return true;
    }
    char *artifact = artifact_path(path);
    json_t *report = lay_out(result, artifact);
    bool ok = im_json_save(path, report, err)
           && (!im_score_has_verdict(result)
               || im_json_save(artifact, json_object_get(submission_of(result), "artifact"), err));
    if (json_object_get(spec->values, "solution_path")) {
        json_t *zero = json_integer(0);
        const json_t *score = json_object_get(report, "score");
        ok = im_json_save("-", json_number_value(score) > 0 ? score : zero,
                          ok ? err : &(im_error){0})
          && ok;
        json_decref(zero);
    }
    json_decref(report);
    free(artifact);
    return ok;
}

const im_report im_graded_report = {
    IM_REPORT_OPTION(
        "output-path", "FILE",
        "save one submission's verdict as flat JSON (default with --solution-path: result.json)"),
    .command = "kernel", .rebuilt = true, .check = check, .write = write_report};
