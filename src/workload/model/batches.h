/* Parts a feed's rows into calls, and chooses those that are timed. */
#pragma once

#include "workload/model/feed.h"

size_t im_batches_count(const im_feed_rows *rows);
/* Fills in the `per_call` rows of a call. The last call is made full with rows of the one before.
 */
void im_batches_rows(const im_feed_rows *rows, size_t call, size_t *batch);

/* How many calls to time: `most`, so that a worker's memory does not hold the data set, unless a
 * report or a folder is to have every row. */
size_t im_batches_to_time(const im_feeding *feeding, size_t most);
/* The place, among `count`, of the middle of one of so many equal parts. */
size_t im_batches_middle(size_t part, size_t parts, size_t count);
/* Refuses inputs of so many bytes, if they and their copies would not fit. */
bool im_batches_check_room(const im_feeding *feeding, double bytes, im_error *err);
/* Has the feed make these calls, or with NULL so many spread evenly, as the request's `supplied`.
 * `sets` keeps them. Every one is then timed equally often. */
bool im_batches_supply(im_feeding *feeding, const size_t *calls, size_t count, im_input_sets *sets,
                       im_error *err);
