/* Turns a case's params into ONNX Runtime's session options. */
#pragma once

#include "base/json.h"
#include "runtime/onnxruntime/providers.h"

bool im_ort_configure(const im_ort *ort, const im_ort_device *device, const json_t *params,
                      OrtSessionOptions *options, im_error *err);

/* ONNX Runtime ignores a key that it does not know, so a typing mistake would compare a setting
 * with itself. Adds a warning for a --set key that the library's file nowhere mentions. */
void im_ort_check_keys(const im_ort *ort, const im_ort_device *device, const json_t *params,
                       json_t *warnings);

bool im_ort_owns_setting(const char *key);
