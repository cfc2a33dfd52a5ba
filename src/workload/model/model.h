/* One target of a run, as far as the supervisor can know it without loading it. */
#pragma once

#include "format/onnx/model.h"
#include "measure/plan/method.h"
#include "runtime/runtime.h"

typedef struct {
    char *name;
    char *target; /* what its runtime opens */
    const im_runtime *runtime;
    im_onnx_model *graph; /* NULL unless it is ONNX */
    json_t *coreml;       /* NULL unless it is Core ML; see format/coreml/description.h */
    /* From the graph, else as a worker described it. NULL if the model declares none. */
    const im_signature *signature;
    im_signature described;
    im_tensors examples; /* the inputs that it stores, if any */
    json_t *facts;       /* what that worker said; NULL if none was asked */
    json_t *artifact;    /* {"path", "bytes", "sha256"}; NULL if it is no file */
} im_model;

/* Finds the model's runtime and signature. `params` are those of one of its cases. */
bool im_model_open(const char *typed, const json_t *params, const im_limits *limits,
                   im_model *model, im_error *err);
/* Reads every byte of the model, so it is a step of its own. */
bool im_model_hash(im_model *model, im_error *err);
void im_model_close(im_model *model);
