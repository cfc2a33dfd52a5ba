/* ONNX's tensors, sequences and optionals as protocol buffers, in a model or in a .pb file. */
#pragma once

#include "format/tensor/signature.h"

/* A TensorProto, described without reading its elements. */
typedef struct {
    im_bytes message;
    im_bytes name;
    im_dtype dtype;
    im_shape shape;
    size_t count;
    size_t bytes;
    im_bytes raw; /* `data` is NULL unless the elements are stored as raw bytes */
    bool external;
} im_proto_tensor;

/* False when it is malformed, or its shape is negative, too long or too large. */
bool im_proto_describe(im_bytes message, im_proto_tensor *proto);
bool im_proto_decode(const im_proto_tensor *proto, im_tensor *tensor, im_error *err);

/* A .pb file does not say which kind of message it holds, so the port that it is for does. */
bool im_proto_parse(im_bytes message, const im_port *port, im_tensor *value, im_error *err);
bool im_proto_load(const char *path, const im_port *port, im_tensor *value, im_error *err);
bool im_proto_save(const char *path, const im_tensor *value, im_error *err);
