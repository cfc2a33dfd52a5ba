/* Passes tensors to and from OpenVINO without copying them, and reads what its ports declare. */
#pragma once

#include "format/tensor/signature.h"
#include "runtime/openvino/library.h"

bool im_ov_wrap(const im_ov *ov, const im_tensor *tensor, im_ov_tensor **wrapped, im_error *err);
/* The tensor borrows the name and the data. */
bool im_ov_unwrap(const im_ov *ov, const im_ov_tensor *wrapped, char *name, im_tensor *tensor,
                  im_error *err);
/* A port that has no name goes by its position. */
bool im_ov_read_ports(const im_ov *ov, const im_ov_model *model, im_signature *signature,
                      im_error *err);
