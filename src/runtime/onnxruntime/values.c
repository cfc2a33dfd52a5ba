#include "runtime/onnxruntime/values.h"

#include "base/str.h"

#include <string.h>

#define CALL(function, ...) im_ort_ok(c->ort, c->ort->api->function(__VA_ARGS__), err)

bool im_ort_converter_open(const im_ort *ort, im_ort_converter *converter, im_error *err)
{
    im_ort_converter *c = converter;
    c->ort = ort;
    return CALL(CreateCpuMemoryInfo, OrtArenaAllocator, OrtMemTypeDefault, &c->memory)
        && CALL(GetAllocatorWithDefaultOptions, &c->allocator);
}

/* ONNX Runtime gave its numbers to the 2-bit types before it had E8M0, which ONNX puts first. */
static const im_dtype LATE_TYPES[] = {IM_UINT2, IM_INT2, IM_FLOAT8_E8M0};
enum {
    FIRST_LATE_TYPE = IM_FLOAT8_E8M0
};

im_dtype im_ort_dtype(ONNXTensorElementDataType type)
{
    size_t late = (size_t)type - FIRST_LATE_TYPE;
    return (size_t)type < FIRST_LATE_TYPE ? (im_dtype)type
         : late < IM_COUNT(LATE_TYPES)    ? LATE_TYPES[late]
                                          : IM_DTYPE_UNKNOWN;
}

/* Some releases report their own numbers, yet take ONNX's. To those, the first late type is no
 * type of which four fit in a byte. */
static bool takes_own_numbers(const im_ort_converter *c)
{
    OrtValue *value = NULL;
    im_error *err = &(im_error){0};
    bool takes = CALL(CreateTensorWithDataAsOrtValue, c->memory, (uint8_t[1]){0}, 1, (int64_t[]){4},
                      1, (ONNXTensorElementDataType)FIRST_LATE_TYPE, &value);
    c->ort->api->ReleaseValue(value);
    return takes;
}

static ONNXTensorElementDataType type_for(const im_ort_converter *c, im_dtype dtype)
{
    for (size_t i = 0; i < IM_COUNT(LATE_TYPES); i++) {
        if (LATE_TYPES[i] == dtype && takes_own_numbers(c)) {
            return (ONNXTensorElementDataType)(FIRST_LATE_TYPE + i);
        }
    }
    return (ONNXTensorElementDataType)dtype;
}

static bool wrap_strings(const im_ort_converter *c, const im_tensor *tensor, OrtValue **value,
                         im_error *err)
{
    size_t count = im_shape_count(&tensor->shape);
    const char **strings = im_alloc(count, sizeof *strings);
    const char *next = tensor->data;
    for (size_t i = 0; i < count; i++) {
        strings[i] = next;
        next += strlen(next) + 1;
    }
    bool ok = CALL(CreateTensorAsOrtValue, c->allocator, tensor->shape.dims, tensor->shape.rank,
                   ONNX_TENSOR_ELEMENT_DATA_TYPE_STRING, value)
           && CALL(FillStringTensor, *value, strings, count);
    free(strings);
    return ok;
}

static bool wrap_sequence(const im_ort_converter *c, const im_tensor *sequence, OrtValue **value,
                          im_error *err)
{
    OrtValue **items = im_alloc(sequence->item_count, sizeof(OrtValue *));
    bool ok = true;
    for (size_t i = 0; ok && i < sequence->item_count; i++) {
        ok = im_ort_wrap(c, &sequence->items[i], &items[i], err);
    }
    ok = ok
      && CALL(CreateValue, (const OrtValue *const *)items, sequence->item_count,
              sequence->kind == IM_VALUE_MAP ? ONNX_TYPE_MAP : ONNX_TYPE_SEQUENCE, value);
    for (size_t i = 0; i < sequence->item_count; i++) {
        c->ort->api->ReleaseValue(items[i]);
    }
    free(items);
    return ok;
}

bool im_ort_wrap(const im_ort_converter *converter, const im_tensor *tensor, OrtValue **value,
                 im_error *err)
{
    const im_ort_converter *c = converter;
    if (tensor->kind == IM_VALUE_SEQUENCE || tensor->kind == IM_VALUE_MAP) {
        return wrap_sequence(c, tensor, value, err);
    }
    if (tensor->dtype == IM_STRING) {
        return wrap_strings(c, tensor, value, err);
    }
    return CALL(CreateTensorWithDataAsOrtValue, c->memory, tensor->data, tensor->bytes,
                tensor->shape.dims, tensor->shape.rank, type_for(c, tensor->dtype), value);
}

static bool read_type(const im_ort_converter *c, const OrtValue *value, im_tensor *tensor,
                      im_error *err)
{
    OrtTensorTypeAndShapeInfo *info = NULL;
    ONNXTensorElementDataType type = ONNX_TENSOR_ELEMENT_DATA_TYPE_UNDEFINED;
    size_t rank = 0;
    bool ok = CALL(GetTensorTypeAndShape, value, &info) && CALL(GetTensorElementType, info, &type)
           && CALL(GetDimensionsCount, info, &rank)
           && (rank > IM_MAX_RANK || CALL(GetDimensions, info, tensor->shape.dims, rank));
    c->ort->api->ReleaseTensorTypeAndShapeInfo(info);
    if (ok && rank <= IM_MAX_RANK && im_ort_dtype(type) != IM_DTYPE_UNKNOWN) {
        tensor->kind = IM_VALUE_TENSOR;
        tensor->dtype = im_ort_dtype(type);
        tensor->shape.rank = rank;
    }
    return ok;
}

static bool unwrap_strings(const im_ort_converter *c, const OrtValue *value, im_tensor *tensor,
                           im_error *err)
{
    im_buffer all = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < im_shape_count(&tensor->shape); i++) {
        size_t length = 0;
        ok = CALL(GetStringTensorElementLength, value, i, &length);
        char *text = im_alloc(length + 1, 1);
        ok = ok && CALL(GetStringTensorElement, value, length, i, text);
        im_buffer_add(&all, text, strlen(text) + 1);
        free(text);
    }
    tensor->name = im_str_copy(tensor->name);
    tensor->bytes = all.size;
    tensor->data = im_buffer_take(&all);
    tensor->borrowed = false;
    return ok;
}

static bool unwrap_sequence(const im_ort_converter *c, const OrtValue *value, im_tensor *sequence,
                            im_error *err)
{
    size_t count = 0;
    bool ok = CALL(GetValueCount, value, &count);
    sequence->kind = IM_VALUE_SEQUENCE;
    for (size_t i = 0; ok && i < count; i++) {
        OrtValue *item = NULL;
        im_tensor view = {0};
        im_tensor *copy = IM_PUSH(sequence->items, sequence->item_count);
        ok = CALL(GetValue, value, (int)i, c->allocator, &item)
          && im_ort_unwrap(c, item, sequence->name, &view, err) && im_tensor_copy(copy, &view, err);
        sequence->dtype = view.dtype;
        im_tensor_free(&view);
        c->ort->api->ReleaseValue(item);
    }
    return ok;
}

bool im_ort_unwrap(const im_ort_converter *converter, OrtValue *value, char *name,
                   im_tensor *tensor, im_error *err)
{
    const im_ort_converter *c = converter;
    int present = 0;
    enum ONNXType type = ONNX_TYPE_UNKNOWN;
    *tensor = (im_tensor){.name = name, .kind = IM_VALUE_NONE, .borrowed = true};
    if (value
        && !(CALL(HasValue, value, &present) && (!present || CALL(GetValueType, value, &type)))) {
        return false;
    }
    /* A map reads as the sequence of its keys and its values. */
    if (type == ONNX_TYPE_SEQUENCE || type == ONNX_TYPE_MAP) {
        return unwrap_sequence(c, value, tensor, err);
    }
    if (type == ONNX_TYPE_TENSOR && !read_type(c, value, tensor, err)) {
        return false;
    }
    if (tensor->kind == IM_VALUE_NONE) {
        return true;
    }
    im_shape_bytes(&tensor->shape, tensor->dtype, &tensor->bytes);
    return tensor->dtype == IM_STRING ? unwrap_strings(c, value, tensor, err)
                                      : CALL(GetTensorMutableData, value, &tensor->data);
}
