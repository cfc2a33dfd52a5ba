/* The figures of quality. Most say how well a case agrees with its group's reference. */
#pragma once

#include "result/result.h"

/* In the order in which they are shown. */
typedef enum {
    IM_ACCURACY,
    IM_ACCURACY_DIFFERENCE,
    IM_NEIGHBOUR_AGREEMENT,
    IM_WORD_ERROR_RATE,
    IM_TOP1_AGREEMENT,
    IM_KL_DIVERGENCE,
    IM_RANK_CORRELATION,
    IM_COSINE_MEAN,
    IM_COSINE_WORST,
    IM_SNR,
    IM_PERPLEXITY,
    IM_PERPLEXITY_DIFFERENCE,
    IM_MEASURE_COUNT,
} im_measure_id;

extern const im_metric im_quality_metrics[IM_MEASURE_COUNT];

/* For a workload's list of its metrics. */
#define IM_QUALITY_METRICS                                                                         \
    im_quality_metrics, im_quality_metrics + 1, im_quality_metrics + 2, im_quality_metrics + 3,    \
        im_quality_metrics + 4, im_quality_metrics + 5, im_quality_metrics + 6,                    \
        im_quality_metrics + 7, im_quality_metrics + 8, im_quality_metrics + 9,                    \
        im_quality_metrics + 10, im_quality_metrics + 11
_Static_assert(IM_MEASURE_COUNT == 12, "IM_QUALITY_METRICS lists every one");

bool im_is_quality_metric(const im_metric *metric);

/* Whether its quality was measured, as the case that the others are held against. */
bool im_is_quality_reference(const im_case *record);
