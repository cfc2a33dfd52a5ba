/* `infermeter stream`: one call is one chunk of a recording, with the model's state carried. */
#pragma once

#include "workload/workload.h"

extern const im_workload im_stream_workload;
