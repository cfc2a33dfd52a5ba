/* Sizes that follow from shared dimensions: sums of products, as in "2*F+1". */
#pragma once

#include "workload/pipeline/manifest.h"

/* A whole number, or a formula over the `shared` dimensions. What these come to is kept in the
 * object `known`. */
bool im_manifest_size(const json_t *value, json_t *shared, json_t *known, int64_t *size,
                      im_error *err);
