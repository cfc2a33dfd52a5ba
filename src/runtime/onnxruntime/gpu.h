/* What a GPU changes: the libraries that it needs, its precision, and settings that would replay
 * old results. */
#pragma once

#include "runtime/onnxruntime/providers.h"

/* If the library is that of a GPU wheel, loads CUDA's from the packages beside it. */
void im_ort_load_cuda(const char *library);
/* Refuses a --set that has a provider record one call and replay it. */
bool im_ort_check_replay(const json_t *params, im_error *err);
/* In which the session may compute with float32; NULL if its provider does not say. */
const char *im_ort_precision(const im_ort_device *device, const json_t *params);
