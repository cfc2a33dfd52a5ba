/* Where a call is an episode, its steps are timed and interleaved as if each were a call. This
 * turns them into the record's samples. */
#pragma once

#include "result/result.h"

/* The record's last repeat holds steps, `steps` to an episode. It comes to hold the episodes' sums,
 * and the record's phases gain the steps. An episode that was cut short is dropped. */
void im_episodes_gather(im_case *record, size_t steps);
