/* Writes the result file, which docs/results.md describes. */
#pragma once

#include "result/result.h"

#define IM_RESULT_SCHEMA "infermeter/1"

void im_result_write(const im_result *result, im_buffer *out);

/* {"mean", "p50", "p90", "p95", "p99", "min", "max"} in milliseconds; null with no samples. */
json_t *im_latency_to_json(const im_summary *summary);
