/* ONNX models, through ONNX Runtime's C API. */
#pragma once

#include "runtime/runtime.h"

extern const im_runtime im_onnxruntime;
