/* What `run` does with a group's outputs once it has been timed: scores them on all the data, saves
 * them, and finds the row that made a case fail. */
#pragma once

#include "workload/model/feed.h"

extern const im_option_set im_quality_options;

/* A group's models, and for each of its cases the model that it runs. */
typedef struct {
    im_feeding *feedings;
    size_t count;
    const size_t *owners;
    size_t case_count; /* any cases after these were refused, and have no model */
} im_variants;

bool im_quality_complete(im_spec *spec, im_error *err);
/* Refuses, before anything is timed, labels and options that do not suit the models or the data. */
bool im_quality_check(const im_variants *variants, im_error *err);
void im_quality_examine(im_experiment *experiment, const im_variants *variants,
                        const im_progress *progress);
