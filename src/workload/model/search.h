/* Looks for inputs that run, in a throwaway worker, so that no timed one carries the traces. */
#pragma once

#include "workload/model/feed.h"

/* With `failed`, `err` holds the failure of the present choice; otherwise that is tried first. On
 * success the feeding has inputs that run. */
bool im_feeding_search(im_feeding *feeding, const im_job *job, const im_limits *limits, bool failed,
                       im_error *err);
