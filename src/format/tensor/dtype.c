#include "format/tensor/dtype.h"

#include "base/str.h"

#include <float.h>
#include <math.h>
#include <string.h>

typedef enum {
    OTHER,
    UNSIGNED,
    SIGNED,
    NATIVE_FLOAT,
    SMALL_FLOAT,  /* sign, exponent, mantissa; codes beyond `greatest` are infinite or NaN */
    POWER_OF_TWO, /* an exponent alone */
} encoding;

typedef struct {
    const char *name;
    size_t bits;
    encoding encoding;
    int mantissa_bits;
    int bias;
    double greatest;
    bool has_infinity;
    bool minus_zero_is_nan;
} format;

static const format formats[IM_DTYPE_COUNT] = {
    [IM_DTYPE_UNKNOWN] = {.name = "unknown"},
    [IM_STRING] = {.name = "string"},
    [IM_BOOL] = {"bool", 8, UNSIGNED, .greatest = 1},
    [IM_UINT2] = {"uint2", 2, UNSIGNED, .greatest = 3},
    [IM_UINT4] = {"uint4", 4, UNSIGNED, .greatest = 15},
    [IM_UINT8] = {"uint8", 8, UNSIGNED, .greatest = UINT8_MAX},
    [IM_UINT16] = {"uint16", 16, UNSIGNED, .greatest = UINT16_MAX},
    [IM_UINT32] = {"uint32", 32, UNSIGNED, .greatest = UINT32_MAX},
    [IM_UINT64] = {"uint64", 64, UNSIGNED, .greatest = 0x1.fffffffffffffp63},
    [IM_INT2] = {"int2", 2, SIGNED, .greatest = 1},
    [IM_INT4] = {"int4", 4, SIGNED, .greatest = 7},
    [IM_INT8] = {"int8", 8, SIGNED, .greatest = INT8_MAX},
    [IM_INT16] = {"int16", 16, SIGNED, .greatest = INT16_MAX},
    [IM_INT32] = {"int32", 32, SIGNED, .greatest = INT32_MAX},
    [IM_INT64] = {"int64", 64, SIGNED, .greatest = 0x1.fffffffffffffp62},
    [IM_FLOAT32] = {"float32", 32, NATIVE_FLOAT, .greatest = FLT_MAX},
    [IM_FLOAT64] = {"float64", 64, NATIVE_FLOAT, .greatest = DBL_MAX},
    [IM_COMPLEX64] = {"complex64", 64, NATIVE_FLOAT, .greatest = FLT_MAX},
    [IM_COMPLEX128] = {"complex128", 128, NATIVE_FLOAT, .greatest = DBL_MAX},
    [IM_FLOAT16] = {"float16", 16, SMALL_FLOAT, 10, 15, 65504, true, false},
    [IM_BFLOAT16] = {"bfloat16", 16, SMALL_FLOAT, 7, 127, 0x1.fep127, true, false},
    [IM_FLOAT8_E4M3FN] = {"float8_e4m3fn", 8, SMALL_FLOAT, 3, 7, 448, false, false},
    [IM_FLOAT8_E4M3FNUZ] = {"float8_e4m3fnuz", 8, SMALL_FLOAT, 3, 8, 240, false, true},
    [IM_FLOAT8_E5M2] = {"float8_e5m2", 8, SMALL_FLOAT, 2, 15, 57344, true, false},
    [IM_FLOAT8_E5M2FNUZ] = {"float8_e5m2fnuz", 8, SMALL_FLOAT, 2, 16, 57344, false, true},
    [IM_FLOAT4_E2M1] = {"float4_e2m1fn", 4, SMALL_FLOAT, 1, 1, 6, false, false},
    [IM_FLOAT8_E8M0] = {"float8_e8m0fnu", 8, POWER_OF_TWO, 0, 127, 0x1p127, false, false},
};

static const format *format_of(im_dtype dtype)
{
    return &formats[(size_t)dtype < IM_DTYPE_COUNT ? dtype : IM_DTYPE_UNKNOWN];
}

const char *im_dtype_name(im_dtype dtype)
{
    return format_of(dtype)->name;
}

im_dtype im_dtype_named(const char *name)
{
    im_dtype dtype = IM_DTYPE_COUNT - 1;
    while (dtype != IM_DTYPE_UNKNOWN && !im_str_equal(formats[dtype].name, name)) {
        dtype--;
    }
    return dtype;
}

size_t im_dtype_bits(im_dtype dtype)
{
    return format_of(dtype)->bits;
}

bool im_dtype_is_float(im_dtype dtype)
{
    return format_of(dtype)->encoding >= NATIVE_FLOAT;
}

bool im_dtype_is_integer(im_dtype dtype)
{
    encoding kind = format_of(dtype)->encoding;
    return dtype != IM_BOOL && (kind == SIGNED || kind == UNSIGNED);
}

void im_dtype_range(im_dtype dtype, double *least, double *greatest)
{
    const format *f = format_of(dtype);
    *greatest = f->greatest;
    *least = f->encoding == SIGNED       ? -ldexp(1, (int)f->bits - 1)
           : f->encoding == UNSIGNED     ? 0
           : f->encoding == POWER_OF_TWO ? ldexp(1, -f->bias)
                                         : -f->greatest;
}

/* Every supported processor is little-endian. */
static uint64_t load_code(size_t bits, const uint8_t *data, size_t index)
{
    uint64_t code = 0;
    if (bits < 8) {
        return (data[index * bits / 8] >> (index * bits % 8)) & ((1U << bits) - 1);
    }
    memcpy(&code, data + index * (bits / 8), bits / 8);
    return code;
}

static void store_code(size_t bits, uint8_t *data, size_t index, uint64_t code)
{
    if (bits < 8) {
        size_t shift = index * bits % 8;
        uint64_t mask = ((1U << bits) - 1) << shift;
        data[index * bits / 8] =
            (uint8_t)((data[index * bits / 8] & ~mask) | (code << shift & mask));
    } else {
        memcpy(data + index * (bits / 8), &code, bits / 8);
    }
}

static double decode_small_float(const format *f, uint64_t code)
{
    uint64_t sign = (uint64_t)1 << (f->bits - 1);
    uint64_t one = (uint64_t)1 << f->mantissa_bits;
    uint64_t mantissa = code & (one - 1);
    int exponent = (int)((code & (sign - 1)) >> f->mantissa_bits);
    double size = ldexp((double)(exponent ? one + mantissa : mantissa),
                        IM_MAX(exponent, 1) - f->bias - f->mantissa_bits);
    if (size > f->greatest || (f->minus_zero_is_nan && code == sign)) {
        size = f->has_infinity && mantissa == 0 ? INFINITY : NAN;
    }
    return code & sign ? -size : size;
}

static uint64_t encode_small_float(const format *f, double value)
{
    uint64_t sign = (uint64_t)1 << (f->bits - 1);
    if (isnan(value)) {
        return sign - 1;
    }
    int exponent = value == 0 ? 1 : IM_MAX(ilogb(value) + f->bias, 1);
    /* The leading one of a normal number, or a carry out of rounding, lands in the exponent. */
    uint64_t code = ((uint64_t)(exponent - 1) << f->mantissa_bits)
                  + (uint64_t)nearbyint(ldexp(fabs(value), f->bias + f->mantissa_bits - exponent));
    return value < 0 && code ? code | sign : code;
}

static double get_native(const format *f, const uint8_t *element)
{
    if (f->greatest == FLT_MAX) {
        float narrow = 0;
        memcpy(&narrow, element, sizeof narrow);
        return narrow;
    }
    double wide = 0;
    memcpy(&wide, element, sizeof wide);
    return wide;
}

double im_dtype_get(im_dtype dtype, const void *data, size_t index)
{
    const format *f = format_of(dtype);
    if (f->encoding == NATIVE_FLOAT) {
        return get_native(f, (const uint8_t *)data + index * (f->bits / 8));
    }
    if (f->bits == 0) {
        return NAN;
    }
    uint64_t code = load_code(f->bits, data, index);
    uint64_t sign = (uint64_t)1 << (f->bits - 1);
    switch (f->encoding) {
    case SIGNED: return (double)(int64_t)((code ^ sign) - sign);
    case SMALL_FLOAT: return decode_small_float(f, code);
    case POWER_OF_TWO: return code == UINT8_MAX ? NAN : ldexp(1, (int)code - f->bias);
    default: return (double)code;
    }
}

static void set_native(const format *f, uint8_t *element, double value)
{
    const float narrow[2] = {f->greatest == FLT_MAX ? (float)value : 0};
    const double wide[2] = {value};
    memcpy(element, f->greatest == FLT_MAX ? (const void *)narrow : wide, f->bits / 8);
}

void im_dtype_set(im_dtype dtype, void *data, size_t index, double value)
{
    const format *f = format_of(dtype);
    double least = 0;
    double greatest = 0;
    im_dtype_range(dtype, &least, &greatest);
    if (!isnan(value) || f->encoding < NATIVE_FLOAT || f->bits < 16) {
        value = fmin(fmax(isnan(value) ? 0 : value, least), greatest);
    }
    switch (f->encoding) {
    case NATIVE_FLOAT: set_native(f, (uint8_t *)data + index * (f->bits / 8), value); break;
    case SIGNED: store_code(f->bits, data, index, (uint64_t)(int64_t)nearbyint(value)); break;
    case UNSIGNED: store_code(f->bits, data, index, (uint64_t)nearbyint(value)); break;
    case SMALL_FLOAT: store_code(f->bits, data, index, encode_small_float(f, value)); break;
    case POWER_OF_TWO: store_code(8, data, index, (uint64_t)(lround(log2(value)) + f->bias)); break;
    case OTHER: break;
    }
}
