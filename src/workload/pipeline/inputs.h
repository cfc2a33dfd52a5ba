/* Checks what the manifest says of a stage's inputs against its model, and chooses the rest. */
#pragma once

#include "workload/pipeline/pipeline.h"

/* Once the stages that feed it have been traced. */
bool im_pipeline_choose_inputs(const im_pipeline *pipeline, im_pipeline_stage *stage,
                               im_error *err);
