/* Puts a session on a device, with the provider's own options. */
#pragma once

#include "runtime/onnxruntime/providers.h"

bool im_ort_place(const im_ort *ort, const im_ort_device *device, const json_t *params,
                  OrtSessionOptions *options, im_error *err);

/* Whether a --set key is DEVICE.KEY, for this device or for one that another case may use. */
bool im_ort_is_provider_key(const im_ort_device *device, const char *key);
