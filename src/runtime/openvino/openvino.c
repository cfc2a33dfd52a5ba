#include "runtime/openvino/openvino.h"

#include "base/str.h"
#include "format/onnx/onnx.h"
#include "format/openvino/openvino.h"
#include "format/tflite/tflite.h"
#include "runtime/openvino/settings.h"
#include "runtime/openvino/values.h"
#include "runtime/python/host.h"
#include "runtime/python/packages.h"

#define CALL(function, ...) IM_OV_CALL(&s->ov, function, __VA_ARGS__)

typedef struct {
    im_ov_port *port;
    im_ov_tensor *tensor;
} attachment;

typedef struct {
    attachment *items;
    size_t count;
} binding;

typedef struct {
    const json_t *stage;
    const json_t *params;
    im_ov ov;
    char *device;
    im_ov_model *model;
    im_ov_request *request;
    im_signature signature;
    binding *sets;
    size_t set_count;
    size_t attached; /* 1 + the set that the request has; or 0 */
    binding given;   /* the outputs */
    im_tensors outputs;
} ov_session;

static bool check_options(const json_t *params, im_error *err)
{
    bool named = json_object_get(params, "python");
    char *interpreter = named ? im_python_interpreter(params, err) : NULL;
    bool ok = !named || interpreter;
    free(interpreter);
    return ok;
}

static bool knows_inputs(const char *target, const json_t *params)
{
    (void)params;
    return im_str_ends(target, im_openvino_format.endings[0]);
}

static bool locate(json_t *stage, im_error *err)
{
    char *path = NULL;
    bool ok = im_python_find_library(json_object_get(stage, "params"), "openvino", "openvino/libs",
                                     "libopenvino_c.", &path, err);
    im_json_set_text(stage, "library", path);
    free(path);
    return ok;
}

static bool start(const json_t *stage, void **session, im_error *err)
{
    ov_session *s = *session = im_alloc(1, sizeof *s);
    s->stage = stage;
    s->params = json_object_get(stage, "params");
    return im_ov_open(im_json_text(stage, "library", ""), &s->ov, err)
        && im_ov_find_device(&s->ov, s->params, &s->device, err)
        && im_ov_configure(&s->ov, s->device, s->params, err);
}

static bool survey(const json_t *stage, im_buffer *line, im_error *err)
{
    const char *path = im_json_text(stage, "library", "");
    im_ov ov = {0};
    if (!im_ov_open(path, &ov, err)) {
        return false;
    }
    im_buffer_printf(line, "%s at %s; devices: ", ov.version, path);
    return im_ov_list_devices(&ov, line, err);
}

/* A port has all the names of the tensors that were merged into it, or none. Where a name is not
 * among them, its position tells, provided that all the ports are named. */
static bool choose_outputs(ov_session *s, im_error *err)
{
    const json_t *wanted = json_object_get(s->stage, "outputs");
    size_t count = wanted ? json_array_size(wanted) : s->signature.output_count;
    s->given = (binding){im_alloc(count, sizeof(attachment)), count};
    s->outputs = (im_tensors){im_alloc(count, sizeof(im_tensor)), count};
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++) {
        const char *name =
            wanted ? json_string_value(json_array_get(wanted, i)) : s->signature.outputs[i].name;
        im_ov_port **port = &s->given.items[i].port;
        s->outputs.items[i].name = im_str_copy(name);
        ok = CALL(compiled_model_output_by_name, s->model, name, port)
          || (count == s->signature.output_count
              && CALL(compiled_model_output_by_index, s->model, i, port));
    }
    return ok;
}

static bool load(void *session, im_error *err)
{
    ov_session *s = session;
    const char *path = im_json_text(s->stage, "target", "");
    return CALL(core_compile_model_from_file, s->ov.core, path, s->device, 0, &s->model)
        && im_ov_read_ports(&s->ov, s->model, &s->signature, err)
        && (!im_ports_find(s->signature.inputs, s->signature.input_count, "beam_idx")
            || im_fail(err, "it keeps its cache inside, where every call would lengthen it; export "
                            "it with --disable-stateful"))
        && CALL(compiled_model_create_infer_request, s->model, &s->request)
        && choose_outputs(s, err);
}

static bool describe(void *session, json_t *facts, im_error *err)
{
    (void)err;
    ov_session *s = session;
    json_t *runtime = im_json_child_object(facts, "runtime");
    im_json_set_text(runtime, "name", im_openvino.name);
    im_json_set_text(runtime, "version", s->ov.version);
    im_json_set_text(runtime, "device", im_json_text(s->params, "device", "cpu"));
    im_ov_read_back(&s->ov, s->model, runtime);
    if (knows_inputs(im_json_text(s->stage, "target", ""), NULL)) {
        json_object_set_new(facts, "signature", im_signature_to_json(&s->signature));
    }
    return true;
}

/* It drops an input that nothing uses. */
static bool bind_input(ov_session *s, const im_tensors *inputs, size_t index, binding *bound,
                       im_error *err)
{
    const im_tensor *input = &inputs->items[index];
    im_ov_port *port = NULL;
    if (!CALL(compiled_model_input_by_name, s->model, input->name, &port)
        && inputs->count > s->signature.input_count) {
        return true;
    }
    attachment *made = IM_PUSH(bound->items, bound->count);
    made->port = port;
    return ((port || CALL(compiled_model_input_by_index, s->model, index, &made->port))
            && im_ov_wrap(&s->ov, input, &made->tensor, err))
        || im_error_context(err, "input \"%s\"", input->name);
}

/* An input that was left out would be run with whatever its memory holds. */
static bool bind_inputs(void *session, size_t set, const im_tensors *inputs, im_error *err)
{
    ov_session *s = session;
    binding *bound = set < s->set_count ? &s->sets[set] : IM_PUSH(s->sets, s->set_count);
    for (; bound->count; bound->count--) {
        s->ov.output_const_port_free(bound->items[bound->count - 1].port);
        s->ov.tensor_free(bound->items[bound->count - 1].tensor);
    }
    s->attached = 0;
    bool ok = true;
    for (size_t i = 0; ok && i < inputs->count; i++) {
        ok = inputs->items[i].kind == IM_VALUE_NONE || bind_input(s, inputs, i, bound, err);
    }
    return ok
        && (bound->count >= s->signature.input_count
            || im_fail(err, "OpenVINO needs all %zu inputs; give the optional ones with --input",
                       s->signature.input_count));
}

static bool run(void *session, size_t set, im_error *err)
{
    ov_session *s = session;
    const binding *bound = &s->sets[set];
    for (size_t i = 0; s->attached != set + 1 && i < bound->count; i++) {
        if (!CALL(infer_request_set_tensor_by_const_port, s->request, bound->items[i].port,
                  bound->items[i].tensor)) {
            s->attached = 0;
            return false;
        }
    }
    s->attached = set + 1;
    return CALL(infer_request_infer, s->request);
}

static bool outputs(void *session, const im_tensors **tensors, im_error *err)
{
    ov_session *s = session;
    bool ok = true;
    for (size_t i = 0; ok && i < s->given.count; i++) {
        attachment *output = &s->given.items[i];
        im_tensor *view = &s->outputs.items[i];
        s->ov.tensor_free(output->tensor);
        output->tensor = NULL;
        ok = CALL(infer_request_get_tensor_by_const_port, s->request, output->port, &output->tensor)
          && im_ov_unwrap(&s->ov, output->tensor, view->name, view, err);
    }
    *tensors = &s->outputs;
    return ok;
}

const im_runtime im_openvino = {
    .name = "openvino",
    .host_options = &im_python_options,
    .formats =
        (const im_format *const[]){&im_openvino_format, &im_onnx_format, &im_tflite_format, NULL},
    .renames_outputs = true,
    .opt_out = "OPENVINO_TELEMETRY_OPTOUT",
    .owns_setting = im_ov_owns_setting,
    .check_options = check_options,
    .knows_inputs = knows_inputs,
    .spell = im_ov_spell,
    .survey = survey,
    .locate = locate,
    .start = start,
    .load = load,
    .describe = describe,
    .bind = bind_inputs,
    .run = run,
    .outputs = outputs,
};
