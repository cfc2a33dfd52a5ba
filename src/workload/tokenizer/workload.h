/* `infermeter tokenizers`: one call turns one whole text into ids. */
#pragma once

#include "workload/workload.h"

extern const im_workload im_tokenizer_workload;
