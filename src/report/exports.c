/* The reports that are the result file, a part of it, or its document. */
#include "base/jsonprint.h"
#include "document/html.h"
#include "document/markdown.h"
#include "present/present.h"
#include "report/report.h"
#include "result/write.h"
#include "workload/registry.h"

static im_presenter *presenter_of(const im_case *record)
{
    const im_workload *workload = im_workload_of(record);
    return workload ? workload->present : NULL;
}

void im_terminal_report(const im_result *result, im_terminal terminal, im_buffer *out)
{
    im_document document = {0};
    im_present(result, presenter_of, &document);
    im_terminal_render(&document, terminal, out);
    im_document_free(&document);
}

static void format_markdown(const im_result *result, im_buffer *out)
{
    im_document document = {0};
    im_present(result, presenter_of, &document);
    im_markdown_render(&document, out);
    im_document_free(&document);
}

static void format_html(const im_result *result, im_buffer *out)
{
    im_document document = {.has_charts = true};
    im_present(result, presenter_of, &document);
    im_html_render(&document, out);
    im_document_free(&document);
}

static void format_manifest(const im_result *result, im_buffer *out)
{
    im_json_print(out, json_object_get(json_object_get(result->details, "pipeline"), "manifest"));
}

const im_report im_json_report = {
    IM_REPORT_OPTION("export-json", "FILE",
                     "save the whole result, raw samples included; - is standard output"),
    .key = "export_json", .format = im_result_write};

const im_report im_markdown_report = {
    IM_REPORT_OPTION("export-markdown", "FILE",
                     "save a summary that fits a comment on a pull request"),
    .key = "export_markdown", .format = format_markdown};

const im_report im_html_report = {
    IM_REPORT_OPTION("export-html", "FILE", "save one page with charts, which needs no network"),
    .key = "export_html", .format = format_html};

const im_report im_manifest_report = {
    IM_REPORT_OPTION("export-manifest", "FILE",
                     "save the manifest with the placement that each stage was given"),
    .command = "pipeline", .key = "export_manifest", .format = format_manifest};
