/* ExecuTorch, in the Python host; see python/infermeter_host/adapters/executorch.py. */
#pragma once

#include "runtime/runtime.h"

extern const im_runtime im_executorch;
