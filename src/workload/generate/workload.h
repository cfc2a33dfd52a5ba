/* `infermeter generate`: a call is one whole answer of a language model, timed token by token. */
#pragma once

#include "workload/workload.h"

extern const im_workload im_generate_workload;
