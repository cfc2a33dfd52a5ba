#include "report/report.h"

#include "base/file.h"
#include "base/str.h"
#include "report/path.h"
#include "workload/registry.h"

/* A kernel's score is the last line of standard output, so its report comes last. */
static const im_report *const reports[] = {
    &im_json_report,  &im_csv_report,      &im_markdown_report, &im_html_report,
    &im_junit_report, &im_bencher_report,  &im_github_report,   &im_output_report,
    &im_suite_report, &im_manifest_report, &im_graded_report,
};

static bool serves(const im_report *report, const char *command)
{
    return !report->command || im_str_equal(report->command, command)
        || (report->rebuilt && im_str_equal(command, "report"));
}

/* Its first option is the one that asks for it. */
static bool check_origin(const im_report *report, const im_spec *spec, const im_result *result,
                         im_error *err)
{
    if (!report->command || im_str_equal(report->command, spec->command)) {
        return true;
    }
    const im_option *option = report->options->options;
    const im_workload *workload =
        result->group_count ? im_workload_of(result->groups[0]->cases) : NULL;
    char *key = im_option_key(option);
    bool asked = im_spec_given(spec, key);
    free(key);
    return !asked
        || (workload && im_str_equal(workload->command.name, report->command)
            && json_is_array(result->command) && !json_object_get(result->details, "sources"))
        || im_fail(err,
                   "--%s needs the result of one `infermeter %s`; name only such a file, or "
                   "use --export-json",
                   option->name, report->command);
}

static const char *destination(const im_report *report, const im_spec *spec)
{
    return report->key ? im_json_text(spec->values, report->key, NULL) : NULL;
}

void im_reports_add_options(const char *command, im_options *options)
{
    for (size_t i = 0; i < IM_COUNT(reports); i++) {
        im_options_add(options, serves(reports[i], command) ? reports[i]->options : NULL);
    }
}

bool im_reports_check(const im_spec *spec, const im_result *result, im_error *err)
{
    bool ok = true;
    for (size_t i = 0; ok && i < IM_COUNT(reports); i++) {
        const char *path = destination(reports[i], spec);
        if (serves(reports[i], spec->command)) {
            ok = check_origin(reports[i], spec, result, err)
              && (path ? im_report_check_path(spec, reports[i]->key, path, false, err)
                       : !reports[i]->check || reports[i]->check(spec, result, err));
        }
    }
    return ok;
}

bool im_reports_print(const im_spec *spec)
{
    bool prints = false;
    for (size_t i = 0; i < IM_COUNT(reports); i++) {
        prints |= serves(reports[i], spec->command)
               && (im_str_equal(destination(reports[i], spec), "-")
                   || (reports[i]->prints && reports[i]->prints(spec)));
    }
    return prints;
}

static bool write_report(const im_report *report, const im_spec *spec, const im_result *result,
                         im_error *err)
{
    const char *path = destination(report, spec);
    if (!path) {
        return !report->write || report->write(spec, result, err);
    }
    im_buffer text = {0};
    report->format(result, &text);
    bool ok = im_file_write(path, im_buffer_bytes(&text), err);
    im_buffer_free(&text);
    return ok;
}

bool im_reports_write(const im_spec *spec, const im_result *result, im_error *err)
{
    bool ok = true;
    im_error later = {0};
    for (size_t i = 0; i < IM_COUNT(reports); i++) {
        if (serves(reports[i], spec->command)) {
            ok &= write_report(reports[i], spec, result, ok ? err : &later);
        }
    }
    return ok;
}
