/* Shares a range of work among threads that live only as long as it takes. */
#pragma once

#include <stddef.h>

typedef void im_range_work(void *context, size_t first, size_t count);

/* Calls `work` on every piece of [0, total). Pieces start at multiples of `piece`, and go to
 * whichever thread is free, so one that is held up does not hold up the rest. */
void im_parallel(size_t threads, size_t total, size_t piece, im_range_work *work, void *context);
