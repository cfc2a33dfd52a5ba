/* The wording that presentations share. The caller frees each `char *`. */
#pragma once

#include "document/document.h"
#include "result/result.h"

/* Follows a percentile that too few samples support. */
#define IM_WEAK_MARK "*"

/* Of a case or a stage: "runtime 1.2, cpu, 1 thread". */
char *im_phrase_runtime(const json_t *details, const json_t *params);
/* " (nodes: 63 on gpu, 2 on cpu)"; nothing if they were not counted. */
void im_phrase_nodes(im_buffer *out, const json_t *runtime);
/* "ids int64[1,128] in 0..30521, mask int64[1,128] ones", cut short after a few. */
char *im_phrase_inputs(const im_case *record);
/* "float32[1,80] normal", of one of those. */
char *im_phrase_input(const json_t *input);
/* "24 calls in 3 processes" */
char *im_phrase_calls(const im_case *record);
/* Its value; with its interval if the workload stated one. */
char *im_phrase_figure(const im_case *record, const im_figure *figure);
im_label im_phrase_percentile(const im_summary *summary, double share, double ns);

/* "1.62x faster (1.60 to 1.64)", with any words in place of " faster", and `lead` in the brackets.
 */
char *im_phrase_ratio(im_ratio ratio, const char *words, const char *lead);
/* The same, for a comparison of times. */
char *im_phrase_short_verdict(const im_case *record, const im_group *group);
/* "b is 1.62x faster than a (95% interval 1.60 to 1.64); outputs agree within 0.04" */
void im_say_verdict(im_block *sentence, const im_case *record, const im_group *group);

im_look im_verdict_style(im_verdict verdict);
im_look im_status_style(im_status status);
/* Of the case's name without its group's label. */
int im_short_name_length(const im_case *record, const im_group *group);
/* Whether it is one that a workload declares. */
bool im_is_own_metric(const im_metric *metric);
