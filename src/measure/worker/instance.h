/* The timed loop under load: a worker serves a queue, as one instance or as several. */
#pragma once

#include "measure/worker/chain.h"
#include "measure/worker/queue.h"

/* Waits for the queue's other instances, and returns when serving is over. Several `threads` need a
 * lone stage whose runtime has `run_shared`. */
bool im_instances_serve(im_chain *chain, im_queue *queue, size_t threads, im_error *err);
