/* PyTorch's files. Only PyTorch can read them, so this knows their names and no more. */
#pragma once

#include "format/format.h"

extern const im_format im_pytorch_format;
