/* ONNX Runtime's own files. Only the runtime reads them, so it is asked for their signature. */
#pragma once

#include "format/format.h"

extern const im_format im_onnxruntime_format;

/* ONNX Runtime knows such a file by this alone. */
#define IM_ORT_ENDING ".ort"
