/* A command line with one word to a line, and the small languages of its values. */
#include "fuzz.h"

#include "base/str.h"
#include "cli/command.h"
#include "format/hub/hub.h"
#include "inputs/explain.h"
#include "inputs/inputs.h"
#include "spec/sweep.h"
#include "workload/tokenizer/implementation.h"

#include <string.h>

static im_port ports[] = {
    {"x", .dtype = IM_FLOAT32, .has_shape = true, .shape = {2, {-1, -1}}, .symbols = {"b", "n"}},
    {"ids", .dtype = IM_INT64, .has_shape = true, .shape = {2, {-1, 3}}, .symbols = {"b"}},
    {"small", .dtype = IM_INT8, .has_shape = true},
    {"flag", .dtype = IM_BOOL, .has_shape = true},
    {"text", .dtype = IM_STRING, .has_shape = true, .shape = {1, {-1}}},
};

static void make_inputs(const im_spec *spec, const json_t *point, size_t port_count)
{
    const im_signature signature = {.inputs = ports, .input_count = port_count};
    const json_t *typed = json_object_get(spec->values, "input");
    im_input_request request = {.dims = json_deep_copy(json_object_get(point, "dim")),
                                .batch_size = im_json_int(point, "batch_size", 1) - 1,
                                .max_bytes = 1 << 16};
    im_request_add_shapes(&request, json_object_get(point, "shape"));
    for (size_t i = 0; i < json_array_size(typed); i++) {
        im_request_add_typed(&request, &signature, json_string_value(json_array_get(typed, i)));
    }

    im_inputs *inputs = NULL;
    im_tensors tensors = {0};
    im_error err;
    if (im_inputs_choose(&signature, NULL, &request, &inputs, &err)) {
        json_decref(im_inputs_explain(inputs));
        json_decref(im_inputs_flags(inputs));
        im_inputs_make(inputs, 0, &tensors, &err);
        im_inputs_free(inputs);
    }
    im_tensors_free(&tensors);
    im_request_free(&request);
}

static void read_target(const char *target)
{
    im_error err;
    im_implementation way = {0};
    char *path = NULL;
    im_implementation_parse(target, &way, &err);
    if (im_hub_is_url(target) && im_hub_fetch(target, &path, &err)) {
        abort();
    }
    im_implementation_free(&way);
}

static void use(const im_options *options, const im_spec *spec)
{
    im_error err;
    im_method method = im_method_from_spec(spec);
    im_gate_from_spec(spec, NULL, &method.gate, &err);
    for (size_t i = 0; i < json_array_size(spec->targets); i++) {
        read_target(json_string_value(json_array_get(spec->targets, i)));
    }
    json_decref(im_sweep_points(options, spec->values, IM_OPTION_COMPARES, &err));
    json_t *points = im_sweep_points(options, spec->values, IM_OPTION_SWEEPS, &err);
    const json_t *point = json_object_get(json_array_get(points, 0), "params");
    make_inputs(spec, point, IM_COUNT(ports));
    make_inputs(spec, point, 0);
    json_decref(points);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    /* Nothing is in this cache, and nothing may be downloaded into it. */
    setenv("HF_HUB_CACHE", "/dev/null", 1);
    setenv("HF_HUB_OFFLINE", "1", 1);

    char *text = im_str_copy_n((const char *)data, size);
    char *rest = text;
    const char *name = strsep(&rest, "\n");
    const char **words = NULL;
    size_t count = 0;
    while (rest && *rest) {
        *IM_PUSH(words, count) = strsep(&rest, "\n");
    }
    const im_command *command = im_command_at(0);
    for (size_t i = 0; im_command_at(i); i++) {
        command = im_str_equal(im_command_at(i)->name, name) ? im_command_at(i) : command;
    }
    const im_options options = im_command_options(command);
    im_spec spec = {0};
    im_error err = {0};
    if (im_spec_parse(command->name, &options, words, count, &spec, &err)) {
        use(&options, &spec);
    } else if (!err.message[0]) {
        abort();
    }
    im_spec_free(&spec);
    free(words);
    free(text);
    return 0;
}
