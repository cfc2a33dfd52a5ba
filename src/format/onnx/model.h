/* Reads an ONNX file's graph in place, without touching its weights. */
#pragma once

#include "format/onnx/graph.h"

typedef struct im_onnx_model im_onnx_model;

/* Refuses a file that is missing, empty, cut short or not ONNX, or whose external data is not all
 * there, with a message that names it. */
bool im_onnx_open(const char *path, im_onnx_model **model, im_error *err);

/* Its inputs and outputs are in the order of the graph's. */
const im_signature *im_onnx_signature(const im_onnx_model *model);
const im_onnx_graph *im_onnx_graph_of(const im_onnx_model *model);

/* The model's own path, then those of its external data in sorted order. */
const char *const *im_onnx_files(const im_onnx_model *model, size_t *count);

uint64_t im_onnx_parameter_count(const im_onnx_model *model);

/* The share of float32 weights that are subnormal, judged from a bounded sample. */
double im_onnx_subnormal_share(const im_onnx_model *model);

/* Where a model expects its external data, relative to its folder and whether or not it is there.
 * A location that leaves the folder is refused. Free each, and the array. */
bool im_onnx_external_locations(const char *path, char ***locations, size_t *count, im_error *err);

void im_onnx_close(im_onnx_model *model);
