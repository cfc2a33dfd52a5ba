#include "inputs/onnx/facts.h"

const im_fact *im_fact_of(const im_study *study, const im_onnx_value *value)
{
    static const im_fact nothing;
    return value ? (const im_fact *)study->notes + value->id : &nothing;
}

im_size im_fact_dim(const im_study *study, const im_onnx_value *value, int64_t axis)
{
    const im_fact *fact = im_fact_of(study, value);
    if (!fact->dims || axis < -(int64_t)fact->rank || axis >= (int64_t)fact->rank) {
        return (im_size){0};
    }
    return fact->dims[axis < 0 ? axis + (int64_t)fact->rank : axis];
}

void im_facts_free(im_study *study)
{
    const im_onnx_graph *graph = study->hints.graph;
    im_fact *facts = study->notes;
    for (size_t i = 0; i < graph->value_count; i++) {
        free(facts[i].dims);
        free(facts[i].items);
    }
    free(facts);
}
