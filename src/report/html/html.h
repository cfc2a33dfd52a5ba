/* The result as one page, with no script and nothing to fetch. */
#pragma once

#include "report/report.h"

extern const im_report im_html_report;
