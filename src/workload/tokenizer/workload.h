/* `infermeter tokenizers`: one call turns one whole text into ids. */
#pragma once

#include "workload/workload.h"

void im_tokenizer_add_options(im_options *options);
im_planner im_tokenizer_plan;
