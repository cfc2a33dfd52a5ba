/* Passes tensors to and from ONNX Runtime, copying nothing but strings and sequences. */
#pragma once

#include "format/tensor/tensor.h"
#include "runtime/onnxruntime/library.h"

typedef struct {
    const im_ort *ort;
    OrtMemoryInfo *memory;
    OrtAllocator *allocator;
} im_ort_converter;

bool im_ort_converter_open(const im_ort *ort, im_ort_converter *converter, im_error *err);

/* For a type that the library reports. */
im_dtype im_ort_dtype(ONNXTensorElementDataType type);

bool im_ort_wrap(const im_ort_converter *converter, const im_tensor *tensor, OrtValue **value,
                 im_error *err);

/* The tensor, which must be empty, may borrow the name and the value's data. */
bool im_ort_unwrap(const im_ort_converter *converter, OrtValue *value, char *name,
                   im_tensor *tensor, im_error *err);
