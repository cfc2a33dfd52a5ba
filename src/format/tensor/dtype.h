/* Element types, and reading and writing one element as a double. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Numbered as ONNX numbers them. */
typedef enum {
    IM_DTYPE_UNKNOWN,
    IM_FLOAT32,
    IM_UINT8,
    IM_INT8,
    IM_UINT16,
    IM_INT16,
    IM_INT32,
    IM_INT64,
    IM_STRING,
    IM_BOOL,
    IM_FLOAT16,
    IM_FLOAT64,
    IM_UINT32,
    IM_UINT64,
    IM_COMPLEX64,
    IM_COMPLEX128,
    IM_BFLOAT16,
    IM_FLOAT8_E4M3FN,
    IM_FLOAT8_E4M3FNUZ,
    IM_FLOAT8_E5M2,
    IM_FLOAT8_E5M2FNUZ,
    IM_UINT4,
    IM_INT4,
    IM_FLOAT4_E2M1,
    IM_FLOAT8_E8M0,
    IM_UINT2,
    IM_INT2,
    IM_DTYPE_COUNT,
} im_dtype;

/* NumPy's name where it has one, else that of ml_dtypes. */
const char *im_dtype_name(im_dtype dtype);
im_dtype im_dtype_named(const char *name);
/* 0 for strings and unknown types. Elements under 8 bits are packed, low bits first. */
size_t im_dtype_bits(im_dtype dtype);
/* Complex types count as floating; bool counts as neither. */
bool im_dtype_is_float(im_dtype dtype);
bool im_dtype_is_integer(im_dtype dtype);
/* The least and greatest finite values. */
void im_dtype_range(im_dtype dtype, double *least, double *greatest);

/* For any type but strings. Of a complex number they take the real part, and setting clears the
 * other. Setting rounds to the nearest and clamps to the range; NaN becomes 0 in a type that is
 * narrower than 16 bits or not floating. */
double im_dtype_get(im_dtype dtype, const void *data, size_t index);
void im_dtype_set(im_dtype dtype, void *data, size_t index, double value);
