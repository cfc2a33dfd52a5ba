/* Front ends and tokenizers: they get audio or text, and give what the models after them take. */
#pragma once

#include "workload/pipeline/pipeline.h"

/* Once the models that it feeds are open. */
void im_pipeline_open_end(const im_pipeline *pipeline, im_pipeline_stage *stage);
