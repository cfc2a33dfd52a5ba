#include "report/documents.h"

#include "document/html.h"
#include "document/markdown.h"
#include "present/present.h"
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

static const im_option_set markdown_options = {
    "Reports",
    (const im_option[]){
        {"export-markdown", "FILE", IM_OPTION_TEXT,
         .help = "save a summary that fits a comment on a pull request"},
        {0},
    },
};

static const im_option_set html_options = {
    "Reports",
    (const im_option[]){
        {"export-html", "FILE", IM_OPTION_TEXT,
         .help = "save one page with charts, which needs no network"},
        {0},
    },
};

const im_report im_markdown_report = {
    .options = &markdown_options, .key = "export_markdown", .format = format_markdown};
const im_report im_html_report = {
    .options = &html_options, .key = "export_html", .format = format_html};
