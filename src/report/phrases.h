/* The wording that reports for people share. Users' text comes out as it is: the caller escapes. */
#pragma once

#include "base/buffer.h"
#include "base/units.h"
#include "result/result.h"

/* "onnxruntime 1.24.2, cpu, 1 thread" */
void im_phrase_runtime(im_buffer *out, const im_case *record);
/* " (nodes: 63 on cuda, 2 on cpu)"; nothing if they were not counted. */
void im_phrase_nodes(im_buffer *out, const im_case *record);
/* "ids int64[1,128] in 0..30521, mask int64[1,128] ones", cut short after a few. */
void im_phrase_inputs(im_buffer *out, const im_case *record);
/* "b is 1.62x faster than a (95% interval 1.60 to 1.64)" */
void im_phrase_verdict(im_buffer *out, const im_case *record, const im_group *group);
/* "1.62x faster (1.60 to 1.64)", for a cell of a table. */
void im_phrase_short_verdict(im_buffer *out, const im_comparison *comparison);
/* "outputs differ by up to 0.08, cosine 0.994"; nothing if they were not compared. */
void im_phrase_agreement(im_buffer *out, const im_agreement *agreement);
/* "Alone, its stages sum to 2 ms, so the gap is +1 ms."; nothing but for a pipeline's sequence. */
void im_phrase_gap(im_buffer *out, const im_case *record);
/* The time, with a mark if too few samples support the percentile. */
im_label im_phrase_percentile(const im_summary *summary, double share, double ns);

#define IM_WEAK_MARK "*"
