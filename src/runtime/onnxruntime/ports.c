#include "runtime/onnxruntime/ports.h"

#include "base/str.h"

#define CALL(function, ...) im_ort_ok(c->ort, c->ort->api->function(__VA_ARGS__), err)

static bool read_tensor(const im_ort_converter *c, const OrtTypeInfo *type, im_port *port,
                        im_error *err)
{
    const OrtTensorTypeAndShapeInfo *info = NULL;
    const char *symbols[IM_MAX_RANK] = {0};
    ONNXTensorElementDataType dtype = 0;
    size_t rank = 0;
    bool ok = CALL(CastTypeInfoToTensorInfo, type, &info)
           && CALL(GetTensorElementType, info, &dtype) && CALL(GetDimensionsCount, info, &rank)
           && (rank <= IM_MAX_RANK
               || im_fail(err, "\"%s\" has over %d dimensions, the limit", port->name, IM_MAX_RANK))
           && CALL(GetDimensions, info, port->shape.dims, rank)
           && CALL(GetSymbolicDimensions, info, symbols, rank);
    port->dtype = im_ort_dtype(dtype);
    port->has_shape = ok;
    port->shape = port->kind == IM_VALUE_MAP ? (im_shape){1, {-1}} : port->shape;
    for (; ok && port->shape.rank < rank; port->shape.rank++) {
        const char *symbol = symbols[port->shape.rank];
        port->symbols[port->shape.rank] = symbol && *symbol ? im_str_copy(symbol) : NULL;
    }
    return ok;
}

/* Releases the type. One that we cannot make is left unknown. */
static bool read_type(const im_ort_converter *c, OrtTypeInfo *type, im_port *port, im_error *err)
{
    enum ONNXType kind = ONNX_TYPE_UNKNOWN;
    const OrtSequenceTypeInfo *sequence = NULL;
    const OrtMapTypeInfo *map = NULL;
    OrtTypeInfo *inner = NULL;
    ONNXTensorElementDataType keys = 0;
    bool ok = CALL(GetOnnxTypeFromTypeInfo, type, &kind);
    if (kind == ONNX_TYPE_TENSOR) {
        ok = read_tensor(c, type, port, err);
    } else if (kind == ONNX_TYPE_SEQUENCE && port->kind == IM_VALUE_TENSOR) {
        port->kind = IM_VALUE_SEQUENCE;
        ok = CALL(CastTypeInfoToSequenceTypeInfo, type, &sequence)
          && CALL(GetSequenceElementType, sequence, &inner);
    } else if (kind == ONNX_TYPE_MAP && port->kind == IM_VALUE_TENSOR) {
        port->kind = IM_VALUE_MAP;
        ok = CALL(CastTypeInfoToMapTypeInfo, type, &map) && CALL(GetMapKeyType, map, &keys)
          && CALL(GetMapValueType, map, &inner);
        port->key_dtype = (im_dtype)keys;
    }
    c->ort->api->ReleaseTypeInfo(type);
    return ok && (!inner || read_type(c, inner, port, err));
}

bool im_ort_read_ports(const im_ort_converter *converter, const OrtSession *session,
                       im_signature *signature, im_error *err)
{
    const im_ort_converter *c = converter;
    size_t inputs = 0;
    size_t outputs = 0;
    bool ok = CALL(SessionGetInputCount, session, &inputs)
           && CALL(SessionGetOutputCount, session, &outputs);
    for (size_t i = 0; ok && i < inputs + outputs; i++) {
        char *name = NULL;
        OrtTypeInfo *type = NULL;
        im_port *port = i < inputs ? IM_PUSH(signature->inputs, signature->input_count)
                                   : IM_PUSH(signature->outputs, signature->output_count);
        ok = i < inputs ? CALL(SessionGetInputName, session, i, c->allocator, &name)
                              && CALL(SessionGetInputTypeInfo, session, i, &type)
                        : CALL(SessionGetOutputName, session, i - inputs, c->allocator, &name)
                              && CALL(SessionGetOutputTypeInfo, session, i - inputs, &type);
        port->name = im_str_copy(name);
        ok = ok && CALL(AllocatorFree, c->allocator, name) && read_type(c, type, port, err);
    }
    return ok;
}
