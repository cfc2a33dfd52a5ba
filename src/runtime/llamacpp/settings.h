/* What --set, --threads and --device mean to llama.cpp. */
#pragma once

#include "base/buffer.h"
#include "base/json.h"
#include "runtime/llamacpp/shim.h"

bool im_llama_owns_setting(const char *key);
/* Fills in all but the path, the capacity and the device. It borrows text from the params. */
bool im_llama_read_settings(const json_t *params, im_llama_request *request, im_error *err);
/* The build's own name for a value of --device, or NULL for the CPU. */
bool im_llama_find_device(const im_llama_shim *shim, const char *wanted, const char **device,
                          im_error *err);
void im_llama_list_devices(const im_llama_shim *shim, im_buffer *out);
