/* A history as a result, which has no cases but the "series" and "steps" of docs/history.md. */
#pragma once

#include "history/history.h"

/* `threshold` is the least step, as a fraction. */
void im_trend_of(const im_history *history, double threshold, im_result *result);
