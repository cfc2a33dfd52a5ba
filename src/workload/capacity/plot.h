/* Latency against throughput. */
#pragma once

#include "document/charts.h"
#include "result/result.h"

/* The predicted curve of each setting of the case's survey, with the limit and what was measured.
 */
void im_capacity_plot(const im_case *record, const im_group *group, im_block *charts);
