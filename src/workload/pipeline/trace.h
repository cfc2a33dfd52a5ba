/* One call of each stage before any is timed: it proves the inputs, and feeds the next stage. */
#pragma once

#include "workload/pipeline/pipeline.h"

void im_pipeline_trace(const im_pipeline *pipeline, im_pipeline_stage *stage);
