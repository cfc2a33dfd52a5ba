/* OpenVINO, through the C library that its Python package holds. */
#pragma once

#include "runtime/runtime.h"

extern const im_runtime im_openvino;
