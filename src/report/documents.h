/* The reports for people: the one document of a result, in each of its formats. */
#pragma once

#include "document/terminal.h"
#include "report/report.h"

extern const im_report im_markdown_report;
extern const im_report im_html_report;

void im_terminal_report(const im_result *result, im_terminal terminal, im_buffer *out);
