/* The quality of language models, once they have been timed: how alike they predict --text, or
 * transcribe --audio. */
#pragma once

#include "workload/generate/reading.h"

extern const im_option_set im_scoring_options;

/* Zero scores nothing. */
typedef struct {
    const im_spec *spec;
    im_rows rows;
    size_t window;
    /* Lengths and depths change no prediction, so one group's marks serve the next. */
    im_marks *marks;
    size_t mark_count;
    size_t reference;
} im_scoring;

/* Before anything is timed: reads the text, and refuses what could not be scored. */
bool im_scoring_open(im_scoring *scoring, const im_spec *spec, const im_plan *plan,
                     const im_speaker *speakers, size_t count, im_error *err);
/* `speakers` has one for each of the group's first `count` cases; any others have failed. */
void im_scoring_examine(im_scoring *scoring, im_group *group, const im_speaker *const *speakers,
                        size_t count, const im_limits *limits, const im_progress *progress);
void im_scoring_close(im_scoring *scoring);
