/* The four placements of Core ML, which both its own runtime and ONNX Runtime's provider take. */
#pragma once

typedef struct {
    const char *name;          /* as coremltools spells it */
    const char *provider_name; /* as ONNX Runtime's MLComputeUnits does */
} im_compute_units;

#define IM_COMPUTE_UNITS "CPU_ONLY, CPU_AND_GPU, CPU_AND_NE or ALL"

/* By either name, in any letter case; NULL for none. */
const im_compute_units *im_compute_units_named(const char *name);
