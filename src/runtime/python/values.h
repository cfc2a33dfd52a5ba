/* Tensors to and from the tuples of bridge.py. Their data is never copied. */
#pragma once

#include "format/tensor/tensor.h"
#include "runtime/python/api.h"

/* A new tuple, or NULL with an exception pending. */
im_py_object *im_py_wrap(const im_py *py, const im_tensors *tensors);

/* Appends tensors that borrow their names and data from the tuple. */
bool im_py_unwrap(const im_py *py, im_py_object *tuple, im_tensors *tensors, im_error *err);
