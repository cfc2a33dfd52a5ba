/* Reads a graph's data: its constants and its nodes' attributes. */
#pragma once

#include "format/onnx/reading.h"

/* Of a TensorProto, or a SparseTensorProto. Notes its external data. NULL when it is malformed. */
im_onnx_constant *im_onnx_read_constant(im_onnx_reader *reader, im_bytes message, bool sparse,
                                        im_bytes *name);
void im_onnx_read_attribute(im_onnx_reader *reader, im_bytes message, im_onnx_attribute *attribute);
/* What a Constant node yields, or NULL. */
im_onnx_constant *im_onnx_read_literal(im_onnx_reader *reader, const im_onnx_attribute *attribute);
