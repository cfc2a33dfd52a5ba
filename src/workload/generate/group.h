/* The cases of one prompt length and depth: every model and setting, on the same tokens. */
#pragma once

#include "workload/generate/scoring.h"
#include "workload/model/models.h"

/* What the groups of a run share. */
typedef struct {
    const im_spec *spec;
    im_plan *plan;
    im_models models;
    im_speaker *speakers; /* one for each model */
    json_t *bandwidths;   /* GB/s, by the count of threads that it was measured with */
    im_scoring scoring;
} im_generation;

/* `point` is as in spec/sweep.h. */
bool im_generation_add_group(im_generation *generation, const json_t *point, im_error *err);
im_examination im_generation_score;
