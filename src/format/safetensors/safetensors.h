/* A folder as transformers and timm save it: config.json, and weights in safetensors. It holds no
 * graph, since the library that config.json names builds the model. */
#pragma once

#include "format/format.h"

extern const im_format im_safetensors_format;
