#include "fuzz.h"

#include "measure/diagnosis/costs.h"
#include "runtime/onnxruntime/trace.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    json_t *nodes = json_array();
    im_trace_read((im_bytes){data, size}, 0, nodes);
    json_t *costs = im_costs_of(nodes, 1e6);
    json_decref(im_costs_differences(costs, costs));
    json_decref(costs);
    json_decref(nodes);
    return 0;
}
