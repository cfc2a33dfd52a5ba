/* Which stage feeds which, and an order in which they can run. */
#pragma once

#include "workload/pipeline/manifest.h"

bool im_manifest_connect(im_manifest *manifest, im_error *err);
