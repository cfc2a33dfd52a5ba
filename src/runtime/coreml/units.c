#include "runtime/coreml/units.h"

#include "base/memory.h"

#include <strings.h>

static const im_compute_units all_units[] = {
    {"CPU_ONLY", "CPUOnly"},
    {"CPU_AND_GPU", "CPUAndGPU"},
    {"CPU_AND_NE", "CPUAndNeuralEngine"},
    {"ALL", "ALL"},
};

const im_compute_units *im_compute_units_named(const char *name)
{
    for (size_t i = 0; i < IM_COUNT(all_units); i++) {
        if (strcasecmp(name, all_units[i].name) == 0
            || strcasecmp(name, all_units[i].provider_name) == 0) {
            return &all_units[i];
        }
    }
    return NULL;
}
