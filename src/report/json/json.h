/* The result file as a report. */
#pragma once

#include "report/report.h"

extern const im_report im_json_report;
