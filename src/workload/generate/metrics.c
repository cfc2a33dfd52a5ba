#include "workload/generate/metrics.h"

#include "result/result.h"

const im_metric im_ttft = {.key = "ttft_ms",
                           .heading = "first token",
                           .unit = &im_unit_ms,
                           .better = IM_LOWER_IS_BETTER,
                           .form = IM_COST,
                           .statistic = IM_P50,
                           .words = "the time to the first token",
                           .phase = IM_PREFILL};

const im_metric im_prefill_rate = {.key = "prefill_tokens_per_second",
                                   .heading = "prefill tok/s",
                                   .unit = &im_unit_per_second,
                                   .better = IM_HIGHER_IS_BETTER,
                                   .form = IM_RATE,
                                   .statistic = IM_MEAN,
                                   .words = "the prefill rate",
                                   .phase = IM_PREFILL};

const im_metric im_decode_rate = {.key = "decode_tokens_per_second",
                                  .heading = "decode tok/s",
                                  .unit = &im_unit_per_second,
                                  .better = IM_HIGHER_IS_BETTER,
                                  .form = IM_RATE,
                                  .statistic = IM_MEAN,
                                  .words = "the decode rate",
                                  .phase = IM_DECODE};

const im_metric im_token_p99 = {.key = "token_p99_ms",
                                .heading = "token p99",
                                .unit = &im_unit_ms,
                                .better = IM_LOWER_IS_BETTER,
                                .form = IM_COST,
                                .statistic = IM_P99,
                                .words = "p99 of the time between tokens",
                                .phase = IM_DECODE};

const im_metric im_cache_size = {.key = "cache_mb",
                                 .heading = "cache",
                                 .unit = &im_unit_mb,
                                 .better = IM_LOWER_IS_BETTER,
                                 .words = "the cache's size"};

const im_metric im_bandwidth_share = {.key = "bandwidth_share",
                                      .heading = "bandwidth",
                                      .unit = &im_unit_share,
                                      .better = IM_HIGHER_IS_BETTER,
                                      .words = "decoding's share of the memory's bandwidth"};
