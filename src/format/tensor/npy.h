/* NumPy's .npy files: numbers, booleans and strings, of any order, byte order and rank. */
#pragma once

#include "format/tensor/tensor.h"

/* The tensor is row-major, in this machine's byte order, and has no name. Types that NumPy lacks,
 * such as bfloat16, are stored as untyped bytes, and load as unsigned integers of that width. */
bool im_npy_load(const char *path, im_tensor *tensor, im_error *err);
bool im_npy_parse(im_bytes bytes, im_tensor *tensor, im_error *err);

/* Writes a dense tensor. A type that NumPy lacks is written as the narrowest that holds every
 * value: float32, int8 or uint8. */
bool im_npy_save(const char *path, const im_tensor *tensor, im_error *err);
