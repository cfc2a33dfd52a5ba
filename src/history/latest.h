/* The gate of a history: holds the latest runs against the machine's own past. */
#pragma once

#include "analysis/gate.h"
#include "history/history.h"

/* Only its relative demands count. Records the checks as the result's gate, if one is set.
 * `threshold` is as for im_track_of. */
im_gate_outcome im_latest_judge(const im_gate *gate, const im_history *history, double threshold,
                                im_result *result);
