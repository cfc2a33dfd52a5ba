/* The folder that `infermeter tokenizers --out` fills: tables, metadata and charts. */
#pragma once

#include "report/report.h"

extern const im_report im_suite_report;
