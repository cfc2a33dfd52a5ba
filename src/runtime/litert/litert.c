#include "runtime/litert/litert.h"

#include "format/tflite/tflite.h"
#include "runtime/python/host.h"

const im_runtime im_litert = {
    .name = "litert",
    .formats = (const im_format *const[]){&im_tflite_format, NULL},
    .plan = im_python_plan,
    .survey = im_python_survey,
    IM_PYTHON_HOSTED,
};
