/* Reads a manifest, and checks it as far as it can be without its models. Messages start with the
 * path of the key at fault, as in stages[1].inputs.hidden. */
#pragma once

#include "workload/pipeline/manifest.h"

/* Keeps a reference to the JSON. `dims`, which may be NULL, replaces shared dimensions in it. Free
 * the manifest even if this fails. */
bool im_manifest_parse(json_t *json, json_t *dims, im_manifest *manifest, im_error *err);
