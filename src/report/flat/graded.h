/* The report that grading scripts read, `kernel --output-path`, and the score as a last line. */
#pragma once

#include "report/report.h"

extern const im_report im_graded_report;
