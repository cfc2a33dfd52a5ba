/* With --interval: how long after they were due the calls began. */
#pragma once

#include "result/result.h"

extern const im_metric im_lateness_p50_ms, im_lateness_p99_ms;

/* Gives no figure to a case whose calls had no pace. */
void im_lateness_conclude(im_case *record);
