/* PyTorch, in the Python host. The work is done by python/infermeter_host/adapters/pytorch. */
#pragma once

#include "runtime/runtime.h"

extern const im_runtime im_pytorch;
/* The same under torch.compile. */
extern const im_runtime im_torch_compile;
