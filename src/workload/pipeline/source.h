/* Where the manifest comes from, and the manifest that is written back. */
#pragma once

#include "workload/pipeline/pipeline.h"

/* Makes the manifest the spec's target if a folder holds one, so that no report overwrites it. */
bool im_pipeline_find_manifest(im_spec *spec, im_error *err);
/* Reads the manifest, or makes one of the models in the folder. */
bool im_pipeline_read(im_pipeline *pipeline, im_error *err);
/* The manifest with each stage's chosen placement, and paths that hold where it will be written. */
json_t *im_pipeline_settled_manifest(const im_pipeline *pipeline);
