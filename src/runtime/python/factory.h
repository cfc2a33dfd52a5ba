/* python:MODULE:FACTORY, for any runtime that has no table of its own. */
#pragma once

#include "runtime/runtime.h"

extern const im_runtime im_python;
