/* What a stream's samples say: whether it keeps up, and whether it slows down. */
#pragma once

#include "workload/stream/chunks.h"

/* The share of chunks that were not done when the next was due. */
extern const im_metric im_missed_deadlines;
/* The time of a chunk in the last quarter of the recording, over that in the first. */
extern const im_metric im_time_growth;
extern const im_metric im_memory_growth;

/* For an analysed case, whose every repeat is of whole passes. A chunk is due every `interval_ns`,
 * or if that is 0, as often as it lasts. */
void im_stream_figures(const im_chunks *chunks, double interval_ns, im_case *record);
/* `bytes` is by how much resident memory rose after the first quarter of the recording. */
void im_stream_memory(double bytes, im_case *record);
