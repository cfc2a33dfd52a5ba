/* Reads the bytes as a model and chooses inputs for it, then reads them as each kind of .pb file.
 */
#include "fuzz.h"

#include "format/onnx/header.h"
#include "format/onnx/reader.h"
#include "inputs/choice.h"
#include "inputs/explain.h"
#include "inputs/onnx/hints.h"
#include "inputs/search.h"
#include "inputs/wishes.h"

static bool never_runs(void *context, const im_tensors *tensors, im_error *err)
{
    int *trials = context;
    (void)tensors;
    return im_fail(err, "%s", ++*trials < 4 ? "running Add node. Name:'' wanted {3, 7}" : "");
}

static void choose(const im_onnx_graph *graph, const im_signature *signature)
{
    const im_input_request request = {.max_bytes = 1 << 16};
    im_inputs *inputs = im_alloc(1, sizeof *inputs);
    im_error err = {0};
    int trials = 0;
    if (im_given_read(signature, im_onnx_hints(graph), &request, &inputs->given, &err)
        && im_inputs_settle(inputs, &(im_guess){0}, &err)) {
        json_decref(im_inputs_explain(inputs));
        json_decref(im_inputs_flags(inputs));
        im_tensors tensors = {0};
        im_inputs_make(inputs, 0, &tensors, &err);
        im_tensors_free(&tensors);
        never_runs(&trials, NULL, &err);
        im_inputs_search(inputs, never_runs, &trials, &err);
    }
    im_inputs_free(inputs);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const im_bytes bytes = {data, size};
    im_onnx_graph graph = {0};
    im_signature signature = {0};
    im_error err = {0};
    bool ok = im_onnx_is_model(bytes) && im_onnx_graph_read(bytes, false, &graph, &err);
    for (size_t i = 0; ok && i < graph.input_count; i++) {
        ok = im_onnx_declared(graph.inputs[i], true,
                              IM_PUSH(signature.inputs, signature.input_count));
    }
    if (ok) {
        choose(&graph, &signature);
    }
    im_signature_free(&signature);
    im_onnx_graph_free(&graph);

    for (int kind = 0; kind < 4; kind++) {
        const im_port port = {.kind = kind & 1 ? IM_VALUE_SEQUENCE : IM_VALUE_TENSOR,
                              .optional = kind & 2};
        im_tensor value = {0};
        im_proto_parse(bytes, &port, &value, &err);
        im_tensor_free(&value);
    }
    return 0;
}
