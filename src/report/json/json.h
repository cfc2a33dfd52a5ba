/* The result file, which docs/results.md describes. */
#pragma once

#include "report/report.h"

#define IM_RESULT_SCHEMA "infermeter/1"

extern const im_report im_json_report;

/* {"mean", "p50", "p90", "p95", "p99", "min", "max"} in milliseconds; null with no samples. */
json_t *im_latency_to_json(const im_summary *summary);
