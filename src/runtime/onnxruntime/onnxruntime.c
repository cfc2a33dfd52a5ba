#include "runtime/onnxruntime/onnxruntime.h"

#include "base/file.h"
#include "base/str.h"
#include "format/onnx/onnx.h"
#include "format/onnxruntime/onnxruntime.h"
#include "runtime/onnxruntime/census.h"
#include "runtime/onnxruntime/gpu.h"
#include "runtime/onnxruntime/ports.h"
#include "runtime/onnxruntime/settings.h"
#include "runtime/onnxruntime/suspects.h"
#include "runtime/onnxruntime/trace.h"
#include "runtime/onnxruntime/values.h"

#include <string.h>

#define CALL(function, ...) im_ort_ok(&s->ort, s->ort.api->function(__VA_ARGS__), err)

typedef struct {
    const char **names;
    OrtValue **values;
    im_tensor *wrapped; /* what each value was made of */
    size_t count;
    size_t capacity;
} binding;

typedef struct {
    const json_t *stage;
    const json_t *params;
    im_ort ort;
    im_ort_device device;
    im_ort_census *census; /* NULL unless the nodes are being counted */
    im_ort_converter converter;
    OrtSession *session;
    binding *sets;
    size_t set_count;
    char **output_names;
    size_t output_count;
    OrtValue **output_values;
    OrtValue **held_values; /* those of an earlier call */
    size_t *in_place;       /* for each output, 1 + the input that it is written into; or 0 */
    im_tensors outputs;
} ort_session;

static bool check_options(const json_t *params, im_error *err)
{
    const json_t *plug_ins = json_object_get(params, "provider_lib");
    char *path = NULL;
    bool ok = im_ort_locate(im_json_text(params, "ort_lib", NULL), &path, err);
    free(path);
    for (size_t i = 0; ok && i < json_array_size(plug_ins); i++) {
        ok = im_ort_locate_plug_in(json_string_value(json_array_get(plug_ins, i)), &path, err);
        free(path);
    }
    const json_t *libraries = json_object_get(params, "ops_lib");
    for (size_t i = 0; ok && i < json_array_size(libraries); i++) {
        const char *file = json_string_value(json_array_get(libraries, i));
        ok = (im_file_exists(file) && !im_file_is_folder(file))
          || im_fail(err,
                     "--ops-lib: there is no file %s; name a shared library of custom operators",
                     file);
    }
    return ok && im_ort_check_replay(params, err);
}

static bool knows_inputs(const char *target, const json_t *params)
{
    (void)params;
    return im_str_ends(target, IM_ORT_ENDING);
}

static bool needs_placing(const json_t *params)
{
    return !im_ort_wants_cpu(params);
}

static bool open_session(ort_session *s, const json_t *stage, im_error *err)
{
    s->stage = stage;
    s->params = json_object_get(stage, "params");
    if (!im_ort_open(im_json_text(s->params, "ort_lib", NULL), &s->ort, err)) {
        return false;
    }
    if (!im_ort_wants_cpu(s->params)) {
        im_ort_load_cuda(s->ort.path);
    }
    return im_ort_find_device(&s->ort, s->params, &s->device, err)
        && im_ort_converter_open(&s->ort, &s->converter, err);
}

static bool start(const json_t *stage, void **session, im_error *err)
{
    return open_session(*session = im_alloc(1, sizeof(ort_session)), stage, err);
}

static bool survey(const json_t *stage, im_buffer *line, im_error *err)
{
    ort_session s = {0};
    if (!open_session(&s, stage, err)) {
        return false;
    }
    im_buffer_printf(line, "%s at %s; devices: ", s.ort.base->GetVersionString(), s.ort.path);
    return im_ort_list_devices(&s.ort, s.params, line, err);
}

static bool choose_outputs(ort_session *s, im_error *err)
{
    const json_t *wanted = json_object_get(s->stage, "outputs");
    s->output_count = json_array_size(wanted);
    bool ok = wanted || CALL(SessionGetOutputCount, s->session, &s->output_count);
    s->output_names = im_alloc(s->output_count, sizeof *s->output_names);
    s->output_values = im_alloc(s->output_count, sizeof(OrtValue *));
    s->held_values = im_alloc(s->output_count, sizeof(OrtValue *));
    s->in_place = im_alloc(s->output_count, sizeof *s->in_place);
    s->outputs = (im_tensors){im_alloc(s->output_count, sizeof(im_tensor)), s->output_count};
    for (size_t i = 0; ok && i < s->output_count; i++) {
        const json_t *input = json_array_get(json_object_get(s->stage, "in_place"), i);
        s->in_place[i] = json_is_integer(input) ? (size_t)json_integer_value(input) + 1 : 0;
        if (wanted) {
            s->output_names[i] = im_str_copy(json_string_value(json_array_get(wanted, i)));
        } else {
            ok = CALL(SessionGetOutputName, s->session, i, s->converter.allocator,
                      &s->output_names[i]);
        }
    }
    return ok;
}

/* The libraries stay open, as the session does. */
static bool add_operators(ort_session *s, OrtSessionOptions *options, im_error *err)
{
    const json_t *libraries = json_object_get(s->params, "ops_lib");
    bool ok = true;
    for (size_t i = 0; ok && i < json_array_size(libraries); i++) {
        const char *file = json_string_value(json_array_get(libraries, i));
        /* Without a slash, dlopen would search the system's folders instead. */
        char *path = im_str_format("%s%s", strchr(file, '/') ? "" : "./", file);
        void *library = NULL;
        ok = CALL(RegisterCustomOpsLibrary, options, path, &library)
          || im_error_context(
                 err, "--ops-lib: %s is not a library of custom operators that works here", file);
        free(path);
    }
    return ok;
}

/* Puts a line in place of the library's message, if that says that the model is of a later day. */
static bool is_too_old(const ort_session *s, im_error *err)
{
    static const char *const signs[][2] = {{"Unsupported model IR version: ", "IR version"},
                                           {"onnx opset versions. Opset ", "opset"},
                                           {"The ORT format model version [", "ORT format"},
                                           {"MLDataType for: ", "type"}};
    for (size_t i = 0; i < IM_COUNT(signs); i++) {
        const char *found = strstr(err->message, signs[i][0]);
        if (found) {
            found += strlen(signs[i][0]);
            im_error_write(err,
                           "ONNX Runtime %s is too old for its %s %.*s; name a newer one with "
                           "--ort-lib, such as the folder that `pip install -U onnxruntime` makes",
                           s->ort.base->GetVersionString(), signs[i][1], (int)strcspn(found, " ,]"),
                           found);
            return true;
        }
    }
    return false;
}

static bool create_session(ort_session *s, OrtSessionOptions *options, im_error *err)
{
    static const char *const signs[] = {"is not a registered function/op", "No Op registered for",
                                        "Failed to find kernel for"};
    bool ok =
        CALL(CreateSession, s->ort.env, im_json_text(s->stage, "target", ""), options, &s->session);
    if (!ok && is_too_old(s, err)) {
        return false;
    }
    for (size_t i = 0; !ok && i < IM_COUNT(signs); i++) {
        if (strstr(err->message, signs[i])) {
            return im_error_context(err, "an operator is unknown; if it is a custom one, give its "
                                         "library with --ops-lib FILE");
        }
    }
    return ok;
}

static bool load(void *session, im_error *err)
{
    ort_session *s = session;
    OrtSessionOptions *options = NULL;
    const char *trace_prefix = im_json_text(s->stage, "profile", NULL);
    bool ok = CALL(CreateSessionOptions, &options)
           && im_ort_configure(&s->ort, &s->device, s->params, options, err)
           && (!s->census || im_ort_census_begin(&s->ort, options, err))
           && (!trace_prefix || CALL(EnableProfiling, options, trace_prefix))
           && add_operators(s, options, err) && create_session(s, options, err);
    s->ort.api->ReleaseSessionOptions(options);
    return ok && choose_outputs(s, err);
}

/* The library keeps its logger, so the census must outlive the call. */
static bool place(const json_t *stage, json_t *facts, im_error *err)
{
    im_ort_census *census = im_alloc(1, sizeof *census);
    ort_session s = {.ort = {.listen = im_ort_census_listen, .listener = census}, .census = census};
    return open_session(&s, stage, err) && load(&s, err)
        && im_ort_census_end(&s.ort, s.session, &s.device, census, facts, err);
}

static bool add_signature(const ort_session *s, json_t *facts, im_error *err)
{
    im_signature signature = {0};
    bool ok = im_ort_read_ports(&s->converter, s->session, &signature, err);
    json_object_set_new(facts, "signature", im_signature_to_json(&signature));
    im_signature_free(&signature);
    return ok;
}

/* Float32 on the CPU goes without saying, unless there are other runtimes to compare it with. */
static void add_precision(const ort_session *s, json_t *runtime, json_t *warnings)
{
    const char *precision = im_ort_precision(&s->device, s->params);
    if (precision
        && (json_object_get(s->params, "runtime") || !im_str_equal(precision, "float32"))) {
        im_json_set_text(runtime, "precision", precision);
    }
    if (im_str_equal(precision, "tf32")) {
        json_array_append_new(
            warnings,
            json_pack("{ss ss}", "code", "tf32", "message",
                      "ONNX Runtime may round float32 to TF32 on the GPU, which is faster "
                      "and keeps about 3 digits; set NVIDIA_TF32_OVERRIDE=0 for the "
                      "precision of a CPU"));
    }
}

static bool describe(void *session, json_t *facts, im_error *err)
{
    ort_session *s = session;
    const json_t *placement = json_object_get(s->stage, "placement");
    json_t *warnings = im_json_child_array(facts, "warnings");
    json_t *runtime = im_json_child_object(facts, "runtime");
    im_json_set_text(runtime, "name", "onnxruntime");
    im_json_set_text(runtime, "version", s->ort.base->GetVersionString());
    im_json_set_text(runtime, "device", s->device.label ? s->device.label : "cpu");
    if (placement) {
        json_object_set(runtime, "nodes", json_object_get(placement, "nodes"));
        json_array_extend(warnings, json_object_get(placement, "warnings"));
    }
    add_precision(s, runtime, warnings);
    im_ort_check_keys(&s->ort, &s->device, s->params, warnings);
    return !knows_inputs(im_json_text(s->stage, "target", ""), NULL)
        || add_signature(s, facts, err);
}

/* A value only points at a dense tensor's memory, so it serves for as long as that stays put. */
static bool still_wraps(const im_tensor *wrapped, const im_tensor *input)
{
    return input->kind == IM_VALUE_TENSOR && input->dtype != IM_STRING
        && wrapped->kind == input->kind && wrapped->dtype == input->dtype
        && wrapped->data == input->data && im_shape_equal(&wrapped->shape, &input->shape);
}

static bool bind_input(ort_session *s, binding *bound, const im_tensor *input, im_error *err)
{
    size_t i = bound->count++;
    bound->names[i] = input->name;
    if (bound->values[i] && still_wraps(&bound->wrapped[i], input)) {
        return true;
    }
    s->ort.api->ReleaseValue(bound->values[i]);
    bound->values[i] = NULL;
    bound->wrapped[i] = *input;
    return im_ort_wrap(&s->converter, input, &bound->values[i], err)
        || im_error_context(err, "input \"%s\"", input->name);
}

static bool bind_inputs(void *session, size_t set, const im_tensors *inputs, im_error *err)
{
    ort_session *s = session;
    binding *bound = set < s->set_count ? &s->sets[set] : IM_PUSH(s->sets, s->set_count);
    if (bound->capacity < inputs->count) {
        bound->names = im_realloc(bound->names, inputs->count, sizeof *bound->names);
        bound->values = im_realloc(bound->values, inputs->count, sizeof(OrtValue *));
        bound->wrapped = im_realloc(bound->wrapped, inputs->count, sizeof *bound->wrapped);
    }
    while (bound->capacity < inputs->count) {
        bound->values[bound->capacity++] = NULL;
    }
    bool ok = true;
    bound->count = 0;
    for (size_t i = 0; ok && i < inputs->count; i++) {
        ok = inputs->items[i].kind == IM_VALUE_NONE || bind_input(s, bound, &inputs->items[i], err);
    }
    return ok;
}

/* Outputs are allocated and released in every call, as they are in an application. */
static bool run(void *session, size_t set, im_error *err)
{
    ort_session *s = session;
    const binding *bound = &s->sets[set];
    for (size_t i = 0; i < s->output_count; i++) {
        if (s->in_place[i]) {
            s->output_values[i] = bound->values[s->in_place[i] - 1];
        } else {
            s->ort.api->ReleaseValue(s->output_values[i]);
            s->output_values[i] = NULL;
        }
    }
    return CALL(Run, s->session, NULL, bound->names, (const OrtValue *const *)bound->values,
                bound->count, (const char *const *)s->output_names, s->output_count,
                s->output_values);
}

static bool run_shared(void *session, size_t set, im_error *err)
{
    ort_session *s = session;
    const binding *bound = &s->sets[set];
    OrtValue **values = im_alloc(s->output_count, sizeof(OrtValue *));
    bool ok = CALL(Run, s->session, NULL, bound->names, (const OrtValue *const *)bound->values,
                   bound->count, (const char *const *)s->output_names, s->output_count, values);
    for (size_t i = 0; i < s->output_count; i++) {
        s->ort.api->ReleaseValue(values[i]);
    }
    free(values);
    return ok;
}

static bool unwrap(ort_session *s, size_t count, const im_tensors **tensors, im_error *err)
{
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++) {
        if (!s->in_place[i]) {
            im_tensor_free(&s->outputs.items[i]);
            ok = im_ort_unwrap(&s->converter, s->output_values[i], s->output_names[i],
                               &s->outputs.items[i], err);
        }
    }
    *tensors = &s->outputs;
    return ok;
}

static bool outputs(void *session, const im_tensors **tensors, im_error *err)
{
    return unwrap(session, ((ort_session *)session)->output_count, tensors, err);
}

static bool first_output(void *session, const im_tensors **tensors, im_error *err)
{
    return unwrap(session, 1, tensors, err);
}

static void hold(void *session, size_t output)
{
    ort_session *s = session;
    if (s->output_values[output]) {
        s->ort.api->ReleaseValue(s->held_values[output]);
        s->held_values[output] = s->output_values[output];
        s->output_values[output] = NULL;
    }
}

/* The one request: to end the profile that the stage's "profile" began, and name its file. */
static bool control(void *session, const json_t *request, json_t *reply, im_error *err)
{
    (void)request;
    ort_session *s = session;
    char *path = NULL;
    bool ok = CALL(SessionEndProfiling, s->session, s->converter.allocator, &path);
    im_json_set_text(reply, "trace", path);
    return ok && CALL(AllocatorFree, s->converter.allocator, path);
}

static const im_option_set options = {
    "ONNX Runtime",
    (const im_option[]){
        {"ort-lib", "LIST", IM_OPTION_TEXT, IM_OPTION_LIST | IM_OPTION_COMPARES,
         .help = "libraries to use, or folders of installed onnxruntime packages"},
        {"provider-lib", "FILE", IM_OPTION_TEXT, IM_OPTION_REPEATS | IM_OPTION_PARAM,
         .help = "a plug-in execution provider, or its package's folder; --device then offers it"},
        {"ops-lib", "FILE", IM_OPTION_TEXT, IM_OPTION_REPEATS | IM_OPTION_PARAM,
         .help = "a library of custom operators that the model uses"},
        {"graph-opt", "none|basic|extended|all", IM_OPTION_CHOICE,
         IM_OPTION_LIST | IM_OPTION_COMPARES, "graph optimisation level; a list compares levels",
         .fallback = "all"},
        {0},
    },
};

const im_runtime im_onnxruntime = {
    .name = "onnxruntime",
    .options = &options,
    .formats = (const im_format *const[]){&im_onnx_format, &im_onnxruntime_format, NULL},
    .writes_in_place = true,
    .opt_out = "ORT_DISABLE_TELEMETRY",
    .flush_setting = "session.set_denormal_as_zero",
    .spin_setting = "session.intra_op.allow_spinning",
    .owns_setting = im_ort_owns_setting,
    .check_options = check_options,
    .knows_inputs = knows_inputs,
    .needs_placing = needs_placing,
    .spell = im_ort_spell,
    .add_suspects = im_ort_add_suspects,
    .read_profile = im_trace_read,
    .survey = survey,
    .place = place,
    .start = start,
    .load = load,
    .describe = describe,
    .bind = bind_inputs,
    .run = run,
    .run_shared = run_shared,
    .outputs = outputs,
    .first_output = first_output,
    .hold = hold,
    .control = control,
};
