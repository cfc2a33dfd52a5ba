/* One pass of several language models over the user's text, scored token by token. Each gets the
 * ids of the first one's tokenizer, and only a few positions' logits exist at a time. */
#pragma once

#include "format/rows/rows.h"
#include "measure/supervisor/measure.h"
#include "quality/scores.h"
#include "workload/generate/speaker.h"
#include "workload/generate/words.h"

/* What became of one case's reading. Zero is one that has not begun. */
typedef struct {
    im_scores scores;
    bool finished;
    char *failure;
} im_marks;

typedef struct {
    const im_speaker *speaker;
    const json_t *params;
    im_marks *marks;
    /* The pass's own. */
    im_job job;
    im_throwaway worker;
} im_text_reader;

typedef struct {
    const im_spec *spec;
    const im_limits *limits;
    const im_rows *rows;
    size_t window; /* a longer row is read in several, each from an empty cache */
    const im_group *group;
    const im_progress *progress; /* may be NULL */
} im_text_pass;

/* The first reader is the reference, whose marks are left alone if they are finished. */
void im_text_pass_run(const im_text_pass *given, im_text_reader *readers, size_t count);
