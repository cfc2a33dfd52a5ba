/* `infermeter run`: one call is one inference of a model. */
#pragma once

#include "workload/workload.h"

extern const im_workload im_model_workload;

/* Those that name the models and say what they are fed. */
void im_model_add_input_options(im_options *options);
