/* LiteRT, in the Python host. The work is done by python/infermeter_host/adapters/litert.py. */
#pragma once

#include "runtime/runtime.h"

extern const im_runtime im_litert;
