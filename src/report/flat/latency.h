/* The flat report of one model's latency; docs/results.md lists its keys. */
#pragma once

#include "result/result.h"

json_t *im_flat_latency(const im_result *result, const im_case *record);
