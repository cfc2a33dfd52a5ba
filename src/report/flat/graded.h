/* The report that grading scripts read, `kernel --output-path`, and the score as a last line. */
#pragma once

#include "report/report.h"

extern const im_report im_graded_report;

/* Whether the run's only submission loaded and has a verdict, even a bad one. */
bool im_graded_has_verdict(const im_result *result);
