/* The result in GitHub's Markdown, short enough for a comment on a pull request. */
#pragma once

#include "report/report.h"

extern const im_report im_markdown_report;
