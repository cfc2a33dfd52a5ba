#include "runtime/tokenizer/tokenizer.h"

#include "runtime/python/host.h"

const im_runtime im_python_tokenizer = {
    .name = "python-tokenizer", .plan = im_python_plan, IM_PYTHON_HOSTED};

const im_runtime im_python_packages = {
    .name = "python-packages", .plan = im_python_plan, IM_PYTHON_HOSTED};
