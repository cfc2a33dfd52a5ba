/* Finds and opens an ONNX Runtime library at run time. */
#pragma once

#include "base/error.h"

#include <onnxruntime_c_api.h>

typedef struct {
    char *path;
    const OrtApiBase *base;
    const OrtApi *api;
    OrtEnv *env;
    /* Set before opening, to hear the log. */
    OrtLoggingFunction listen;
    void *listener;
} im_ort;

/* What to hand to dlopen for a value of --ort-lib, which is a library or a folder that holds one,
 * or NULL for the default. The caller frees the path. */
bool im_ort_locate(const char *wanted, char **path, im_error *err);

bool im_ort_open(const char *wanted, im_ort *ort, im_error *err);

/* The library is opened at the oldest version of its API that runs a model. A function of a later
 * one may be called only after this. */
bool im_ort_require(const im_ort *ort, unsigned version, const char *feature, im_error *err);

/* True for no status; else takes its message and releases it. */
bool im_ort_ok(const im_ort *ort, OrtStatus *status, im_error *err);
