/* Exports a model that has no graph, for a runtime that needs one. Exports are kept in a cache. */
#pragma once

#include "workload/model/model.h"

/* Puts the export in the model's place, if the named runtime can run that and not the model itself.
 * `values` are the spec's. It tells of its progress on standard error. */
bool im_model_export(im_model *model, const char *runtime, const json_t *values,
                     const im_limits *limits, im_error *err);
