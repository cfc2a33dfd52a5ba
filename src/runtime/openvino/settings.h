/* OpenVINO's properties: those that make it a fair rival, the user's, and what it made of them. */
#pragma once

#include "base/buffer.h"
#include "base/json.h"
#include "runtime/openvino/library.h"

bool im_ov_owns_setting(const char *key);
char *im_ov_spell(const char *key, const char *value);

/* Adds every value that --device can take. */
bool im_ov_list_devices(const im_ov *ov, im_buffer *out, im_error *err);
/* OpenVINO's name for the device of these params. The caller frees it, even if this fails. */
bool im_ov_find_device(const im_ov *ov, const json_t *params, char **device, im_error *err);
bool im_ov_configure(const im_ov *ov, const char *device, const json_t *params, im_error *err);
/* Adds the "threads" and the "precision" that the compiled model reports. */
void im_ov_read_back(const im_ov *ov, const im_ov_model *model, json_t *runtime);
