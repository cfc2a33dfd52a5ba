/* Finds the execution provider that a --device names, built in or in a plug-in library. */
#pragma once

#include "base/buffer.h"
#include "base/json.h"
#include "runtime/onnxruntime/library.h"

/* Zero is the CPU provider, which every session has. */
typedef struct {
    char *provider;             /* as in "CUDAExecutionProvider" */
    char *qualifier;            /* what followed a colon, or NULL */
    const OrtEpDevice *plug_in; /* NULL for one that is built in */
    char *label;                /* what reports call it */
} im_ort_device;

/* A provider's name as --device takes it: "cuda" for "CUDAExecutionProvider". The caller frees it.
 */
char *im_ort_short_name(const char *provider);
/* Whether the first `length` characters name the provider, in either form and any letter case. */
bool im_ort_names_provider(const char *text, size_t length, const char *provider);
bool im_ort_wants_cpu(const json_t *params);

/* What to register for a value of --provider-lib, which is a library or a folder that holds one.
 * The caller frees the path. */
bool im_ort_locate_plug_in(const char *wanted, char **path, im_error *err);

/* Fails if there is no such device. */
bool im_ort_find_device(const im_ort *ort, const json_t *params, im_ort_device *device,
                        im_error *err);
/* Adds every value that --device can take. */
bool im_ort_list_devices(const im_ort *ort, const json_t *params, im_buffer *out, im_error *err);
bool im_ort_has_built_in(const im_ort *ort, const char *provider);
