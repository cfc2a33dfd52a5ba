/* NumPy's .npz archives, compressed or not. Workers do not call it, which keeps libzip out. */
#pragma once

#include "format/tensor/tensor.h"

/* Appends each array under its own name, in the archive's order. What was appended before a
 * failure stays, for the caller to free. */
bool im_npz_load(const char *path, im_tensors *tensors, im_error *err);
