/* One untimed pass over a stream in a fresh worker, for its outputs and its use of memory. */
#pragma once

#include "measure/plan/plan.h"

/* Unless `folder` is NULL, writes each output there as NAME.npy, with the chunks stacked on a first
 * axis. One whose shape changes is left out, with a warning. `growth_bytes` gets the rise of
 * resident memory after the first quarter of the chunks. */
bool im_stream_replay(const im_job *job, const im_limits *limits, const char *folder,
                      im_case *record, double *growth_bytes, im_error *err);
