/* The shapes and values that a Core ML model gets where the user gave none. */
#pragma once

#include "format/coreml/description.h"
#include "format/format.h"

/* The format's `hint`. The file's content is its description. */
bool im_coreml_hint(const im_model_file *file, im_input_request *request, im_error *err);
