/* Looks for inputs that run, in a throwaway worker, so that no timed one carries the traces. */
#pragma once

#include "workload/model/feed.h"

/* `err` holds the failure of the present choice. On success the feeding has new inputs. */
bool im_feeding_search(im_feeding *feeding, const im_job *job, const im_limits *limits,
                       im_error *err);
