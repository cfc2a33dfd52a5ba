/* llama.cpp, opened at run time. It only decodes: it runs no plain call. */
#pragma once

#include "runtime/runtime.h"

extern const im_runtime im_llama;
