/* A report formats an analysed result. It computes nothing. */
#pragma once

#include "document/terminal.h"
#include "result/result.h"
#include "spec/spec.h"

typedef struct {
    const im_option_set *options;
    const char *command; /* the only one that it serves, or NULL for all */
    bool rebuilt;        /* `report` writes it too, from a result of that command */

    /* A report of one file gives the key of the option that names it, and this function. */
    const char *key;
    void (*format)(const im_result *result, im_buffer *out);

    /* Any other gives these instead, which do nothing unless the spec asks for it. The check comes
     * before measuring, when the result has its groups and cases but no samples. */
    bool (*check)(const im_spec *spec, const im_result *result, im_error *err);
    bool (*write)(const im_spec *spec, const im_result *result, im_error *err);
    /* Whether it will use standard output, so that the terminal report must not. May be NULL. */
    bool (*prints)(const im_spec *spec);
} im_report;

/* The options of a report that has only the one that asks for it. */
#define IM_REPORT_OPTION(name, value, text)                                                        \
    (&(const im_option_set){                                                                       \
        "Reports", (const im_option[]){{name, value, IM_OPTION_TEXT, .help = (text)}, {0}}})

extern const im_report im_json_report, im_csv_report, im_markdown_report, im_html_report,
    im_junit_report, im_bencher_report, im_github_report, im_output_report, im_suite_report,
    im_manifest_report, im_graded_report;

void im_terminal_report(const im_result *result, im_terminal terminal, im_buffer *out);
void im_reports_add_options(const char *command, im_options *options);
bool im_reports_check(const im_spec *spec, const im_result *result, im_error *err);
bool im_reports_print(const im_spec *spec);
/* Tries them all, and keeps the first failure's message. */
bool im_reports_write(const im_spec *spec, const im_result *result, im_error *err);
