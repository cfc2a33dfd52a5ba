/* Asks a session for its model's signature. */
#pragma once

#include "format/tensor/signature.h"
#include "runtime/onnxruntime/values.h"

/* Free the signature whatever the outcome. */
bool im_ort_read_ports(const im_ort_converter *converter, const OrtSession *session,
                       im_signature *signature, im_error *err);
