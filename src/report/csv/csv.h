/* The result as a table with one row for each case. */
#pragma once

#include "report/report.h"

extern const im_report im_csv_report;
