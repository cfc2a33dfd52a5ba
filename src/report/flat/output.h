/* `run --output` and `run --model`: the flat report of one model. With --tokenizer, --output has
 * another layout, which is not written here. */
#pragma once

#include "report/report.h"

extern const im_report im_output_report;
