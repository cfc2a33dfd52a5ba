/* Every stage alone, and the wired ones in sequence. They are one group, so that their slices
 * alternate and the gap between the sequence and the sum owes nothing to the machine's drift. */
#pragma once

#include "workload/pipeline/pipeline.h"

void im_pipeline_add_timing(im_pipeline *pipeline, im_plan *plan);

/* A stage's p50 over the sum of all the stages'. */
extern const im_metric im_stage_share;
