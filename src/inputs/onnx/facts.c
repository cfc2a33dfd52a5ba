#include "inputs/onnx/facts.h"

enum {
    RETURN_REACH = 5 /* nodes between a value and the output that returns it */
};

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

static const im_onnx_value *returned_as(const im_onnx_value *value, int reach)
{
    const im_onnx_value *output = value && value->is_output ? value : NULL;
    int tried = 0;
    for (const im_onnx_use *use = value && reach ? value->uses : NULL;
         use && !output && tried++ < 8; use = use->next) {
        if (im_onnx_op_in(use->node,
                          "Identity Cast Unsqueeze Concat Slice Transpose Reshape Squeeze "
                          "QuantizeLinear DequantizeLinear")) {
            output = returned_as(im_onnx_output(use->node, 0), reach - 1);
        }
    }
    return output;
}

const im_onnx_value *im_returned_as(const im_onnx_value *value)
{
    return returned_as(value, RETURN_REACH);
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
