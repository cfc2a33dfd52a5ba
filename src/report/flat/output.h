/* `run --output` and `run --model`: the flat report of one model. Its layout is that of latency.h,
 * or with --tokenizer that of lengths.h. */
#pragma once

#include "report/report.h"

extern const im_report im_output_report;
