#include "workload/pipeline/inputs.h"

#include "workload/model/feeding.h"
#include "workload/pipeline/paths.h"
#include "workload/pipeline/stage.h"

#include <string.h>

/* The keys of a stage whose own keys name its inputs. */
static const char *const input_tables[] = {"inputs", "shapes", "ranges"};

enum {
    MOST_POSITIONS = 64
};

static im_port *port_named(const im_signature *signature, const char *name)
{
    return im_ports_find(signature->inputs, signature->input_count, name);
}

static void imply_port(im_signature *signature, const json_t *json, const char *name)
{
    for (size_t i = 0; i < IM_COUNT(input_tables) && !port_named(signature, name); i++) {
        if (json_object_get(json_object_get(json, input_tables[i]), name)) {
            IM_PUSH(signature->inputs, signature->input_count)->name = im_str_copy(name);
        }
    }
}

/* A model that declares no inputs has those that the manifest names: numbered ones first. */
static void imply_ports(im_signature *signature, const json_t *json)
{
    for (int position = 0; position < MOST_POSITIONS; position++) {
        char *name = im_str_format("%d", position);
        imply_port(signature, json, name);
        free(name);
    }
    for (size_t i = 0; i < IM_COUNT(input_tables); i++) {
        const char *name = NULL;
        json_t *value = NULL;
        json_object_foreach (json_object_get(json, input_tables[i]), name, value) {
            imply_port(signature, json, name);
        }
    }
}

static bool settle_signature(im_pipeline_stage *stage, im_error *err)
{
    const im_signature *declared = stage->model.signature;
    if (!declared || (!declared->input_count && !im_model_has_graph(&stage->model))) {
        imply_ports(&stage->signature, stage->plan->json);
        return true;
    }
    json_t *json = im_signature_to_json(declared);
    bool ok = im_signature_from_json(json, &stage->signature, err);
    json_decref(json);
    return ok;
}

static bool check_among(const im_pipeline_stage *stage, const char *table, json_t *names,
                        const char *what, im_error *err)
{
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach (json_object_get(stage->plan->json, table), name, value) {
        if (!json_object_get(names, name)) {
            im_error_write(err, "stages[%zu].%s.%s: %s has no such %s", stage->plan->position,
                           table, name, stage->plan->name, what);
            return im_manifest_suggest(name, names, err);
        }
    }
    return true;
}

static bool check_names(const im_pipeline_stage *stage, im_error *err)
{
    json_t *names = json_object();
    json_t *symbols = json_object();
    for (size_t i = 0; i < stage->signature.input_count; i++) {
        const im_port *port = &stage->signature.inputs[i];
        json_object_set_new(names, port->name, json_true());
        for (size_t axis = 0; axis < port->shape.rank; axis++) {
            json_object_set_new(symbols, port->symbols[axis], json_true());
        }
    }
    bool ok = check_among(
        stage, "dims", symbols,
        json_object_size(symbols) ? "dimension" : "dimension, and names none; use \"shapes\"", err);
    for (size_t i = 0; ok && i < IM_COUNT(input_tables); i++) {
        ok = check_among(stage, input_tables[i], names, "input", err);
    }
    json_decref(names);
    json_decref(symbols);
    return ok;
}

static bool fits(const im_port *port, const im_tensor *tensor)
{
    bool dense = port->kind == IM_VALUE_TENSOR && port->has_shape;
    bool same = port->dtype == IM_DTYPE_UNKNOWN
             || (port->kind == tensor->kind && port->dtype == tensor->dtype
                 && (!dense || port->shape.rank == tensor->shape.rank));
    for (size_t i = 0; same && dense && i < port->shape.rank; i++) {
        same = port->shape.dims[i] < 0 || port->shape.dims[i] == tensor->shape.dims[i];
    }
    return same;
}

static bool refuse_wire(const im_port *port, const im_pipeline_stage *source,
                        const im_tensor *tensor, im_error *err)
{
    im_buffer wanted = {0};
    im_buffer got = {0};
    im_port_print(&wanted, port);
    im_port_print(&got, &(im_port){.kind = tensor->kind,
                                   .dtype = tensor->dtype,
                                   .has_shape = tensor->kind == IM_VALUE_TENSOR,
                                   .shape = tensor->shape});
    im_error_write(err, "takes %s, but %s.%s gives %s; wire another output, or make the two agree",
                   wanted.data, source->plan->name, tensor->name, got.data);
    im_buffer_free(&wanted);
    im_buffer_free(&got);
    return false;
}

static const im_tensor *find_output(const im_pipeline_stage *source, const char *name,
                                    im_error *err)
{
    const im_tensor *tensor = name                  ? im_tensors_find(&source->outputs, name)
                            : source->outputs.count ? source->outputs.items
                                                    : NULL;
    if (!tensor) {
        json_t *names = json_object();
        for (size_t i = 0; i < source->outputs.count; i++) {
            json_object_set_new(names, source->outputs.items[i].name, json_true());
        }
        im_error_write(err, "%s has no output \"%s\"", source->plan->name, name ? name : "0");
        im_manifest_suggest(name ? name : "", names, err);
        json_decref(names);
    }
    return tensor;
}

static bool follow_wire(im_pipeline_stage *stage, const im_manifest_wire *wire,
                        const im_pipeline_stage *source, im_error *err)
{
    im_port *port = port_named(&stage->signature, wire->input);
    const im_tensor *tensor = find_output(source, wire->output, err);
    if (!tensor || !port) {
        return false;
    }
    if (stage->model.runtime && stage->model.runtime->converts_numbers
        && im_dtype_is_float(port->dtype) == im_dtype_is_float(tensor->dtype)
        && port->dtype != IM_STRING && tensor->dtype != IM_STRING && port->dtype != IM_UINT8) {
        port->dtype = tensor->dtype;
    }
    if (!fits(port, tensor)) {
        return refuse_wire(port, source, tensor, err);
    }
    im_tensor view = *tensor;
    view.name = port->name;
    return im_tensor_copy(IM_PUSH(stage->supplied.items, stage->supplied.count), &view, err);
}

/* A wire from a stage that failed is left to be generated. */
static bool follow_wires(const im_pipeline *pipeline, im_pipeline_stage *stage, im_error *err)
{
    for (size_t i = 0; i < stage->plan->wire_count; i++) {
        const im_manifest_wire *wire = &stage->plan->wires[i];
        const im_pipeline_stage *source = &pipeline->stages[wire->from];
        if (source->status == IM_STATUS_OK && !follow_wire(stage, wire, source, err)) {
            return im_error_context(err, "stages[%zu].inputs.%s", stage->plan->position,
                                    wire->input);
        }
    }
    return true;
}

/* From a number, a boolean or a list of them. */
static void request_numbers(im_input_request *request, im_part_kind kind, const char *name,
                            const json_t *value)
{
    size_t count = json_is_array(value) ? json_array_size(value) : 1;
    double *numbers = im_alloc(count, sizeof *numbers);
    im_dtype dtype = kind == IM_PART_RANGE ? IM_INT64 : IM_FLOAT32;
    for (size_t i = 0; i < count; i++) {
        const json_t *item = json_is_array(value) ? json_array_get(value, i) : value;
        numbers[i] = json_is_true(item) + json_number_value(item);
        dtype = json_is_boolean(item) ? IM_BOOL : json_is_real(item) ? IM_FLOAT32 : dtype;
    }
    im_request_add(request, (im_request_part){kind, name, .numbers = numbers, count, dtype});
    free(numbers);
}

static bool request_elements(const im_pipeline *pipeline, im_pipeline_stage *stage, im_error *err)
{
    im_input_request *request = &stage->feeding.request;
    json_t *inputs = json_object_get(stage->plan->json, "inputs");
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach (inputs, name, value) {
        if (im_names_tensor_file(json_string_value(value))) {
            char *path = im_pipeline_locate(pipeline->folder, json_string_value(value), false);
            im_request_add(request, (im_request_part){IM_PART_FILE, name, .text = path});
            free(path);
        } else if (!json_is_string(value)) {
            request_numbers(request, IM_PART_LIST, name, value);
        }
    }
    json_object_foreach (json_object_get(stage->plan->json, "ranges"), name, value) {
        if (json_object_get(inputs, name)) {
            return im_fail(err, "stages[%zu].ranges.%s: \"inputs\" gives it too; keep one",
                           stage->plan->position, name);
        }
        request_numbers(request, IM_PART_RANGE, name, value);
    }
    return true;
}

/* A shared dimension holds wherever a model has one of its name, unless a wire or a shape decides.
 */
static json_t *dims_for(const im_pipeline *pipeline, const im_pipeline_stage *stage)
{
    json_t *dims = json_object();
    json_t *decided = json_object();
    for (size_t i = 0; i < stage->signature.input_count; i++) {
        const im_port *port = &stage->signature.inputs[i];
        bool given = im_tensors_find(&stage->supplied, port->name)
                  || json_object_get(stage->plan->shapes, port->name);
        for (size_t axis = 0; axis < port->shape.rank; axis++) {
            const char *symbol = port->symbols[axis];
            if (symbol && given) {
                json_object_set_new(decided, symbol, json_true());
                json_object_del(dims, symbol);
            } else if (symbol && !json_object_get(decided, symbol)) {
                json_object_set(dims, symbol, json_object_get(pipeline->manifest.dims, symbol));
            }
        }
    }
    json_object_update(dims, stage->plan->dims);
    json_decref(decided);
    return dims;
}

/* The chooser's messages name the flags of `run`. */
static void speak_of_keys(im_error *err)
{
    static const char *const swaps[][2] = {
        {"--shape", "\"shapes\""}, {"--dim", "\"dims\""}, {"--input", "\"inputs\""}};
    for (size_t i = 0; i < IM_COUNT(swaps); i++) {
        for (const char *at; (at = strstr(err->message, swaps[i][0]));) {
            im_error_write(err, "%.*s%s%s", (int)(at - err->message), err->message, swaps[i][1],
                           at + strlen(swaps[i][0]));
        }
    }
}

static bool make_request(const im_pipeline *pipeline, im_pipeline_stage *stage, im_error *err)
{
    stage->feeding.model = &stage->model;
    stage->feeding.signature = &stage->signature;
    stage->feeding.request = (im_input_request){
        .dims = dims_for(pipeline, stage),
        .supplied = &stage->supplied,
        .supplied_count = stage->supplied.count > 0,
        .supplied_source = stage->source ? stage->source : "its wire",
        .seed = (uint64_t)im_json_int(pipeline->spec->values, "seed", 0),
        .max_bytes = pipeline->limits->max_bytes,
    };
    im_request_add_shapes(&stage->feeding.request, stage->plan->shapes);
    return request_elements(pipeline, stage, err);
}

bool im_pipeline_choose_inputs(const im_pipeline *pipeline, im_pipeline_stage *stage, im_error *err)
{
    if (!settle_signature(stage, err) || !check_names(stage, err)
        || !follow_wires(pipeline, stage, err) || !make_request(pipeline, stage, err)) {
        return false;
    }
    const im_pipeline_stage *source = im_pipeline_failed_source(pipeline, stage);
    if (im_feeding_settle(&stage->feeding, err)) {
        return true;
    }
    speak_of_keys(err);
    if (!source && pipeline->path) {
        return im_error_context(err, "stages[%zu]", stage->plan->position);
    }
    if (source) {
        im_error_prefix(err, "%s, which feeds it, failed", source->plan->name);
    }
    im_pipeline_fail_stage(stage, IM_STATUS_FAILED, err);
    return true;
}
