/* Compares each stage's placements, and then the winners together against the first choices. */
#pragma once

#include "workload/pipeline/pipeline.h"

void im_pipeline_add_search(im_pipeline *pipeline, im_plan *plan);
