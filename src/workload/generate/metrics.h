/* The figures of generation. */
#pragma once

#include "result/metric.h"

extern const im_metric im_ttft, im_prefill_rate, im_decode_rate, im_token_p99, im_cache_size;
extern const im_metric im_bandwidth_share;
