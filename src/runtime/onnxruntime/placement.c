#include "runtime/onnxruntime/placement.h"

#include "base/str.h"
#include "runtime/coreml/units.h"

#include <ctype.h>
#include <string.h>

#define CALL(function, ...) im_ort_ok(r->ort, r->ort->api->function(__VA_ARGS__), err)

/* The versions of the C API that brought these. */
enum {
    CUDA_API = 11,
    BY_NAME_API = 12,
    CANN_API = 13,
    DNNL_API = 15,
    ROCM_API = 16,
    OPENVINO_API = 17,
    FULL_NAME_API = 23,
};

typedef struct {
    const im_ort *ort;
    const json_t *params;
    OrtSessionOptions *options;
    const char *name; /* for the function that takes one */
    const char **keys;
    const char **values;
    size_t count;
} request;

typedef struct {
    const char *provider;
    unsigned api;
    bool (*append)(const request *r, im_error *err);
    const char *old_name;      /* where older libraries do not take the provider's own */
    const char *qualifier_key; /* the option that DEVICE:QUALIFIER sets */
    const char *threads_key;   /* of a provider that has a thread pool of its own */
} recipe;

static bool append_by_name(const request *r, im_error *err)
{
    return CALL(SessionOptionsAppendExecutionProvider, r->options, r->name, r->keys, r->values,
                r->count);
}

static bool append_openvino(const request *r, im_error *err)
{
    return CALL(SessionOptionsAppendExecutionProvider_OpenVINO_V2, r->options, r->keys, r->values,
                r->count);
}

/* These providers each have a type of options, with the same four functions. */
#define DEFINE_APPEND(function, Name, Options, Append)                                             \
    static bool function(const request *r, im_error *err)                                          \
    {                                                                                              \
        struct Options *own = NULL;                                                                \
        bool ok = CALL(Create##Name##ProviderOptions, &own)                                        \
               && CALL(Update##Name##ProviderOptions, own, r->keys, r->values, r->count)           \
               && CALL(SessionOptionsAppendExecutionProvider_##Append, r->options, own);           \
        if (own) {                                                                                 \
            r->ort->api->Release##Name##ProviderOptions(own);                                      \
        }                                                                                          \
        return ok;                                                                                 \
    }

DEFINE_APPEND(append_cuda, CUDA, OrtCUDAProviderOptionsV2, CUDA_V2)
DEFINE_APPEND(append_tensorrt, TensorRT, OrtTensorRTProviderOptionsV2, TensorRT_V2)
DEFINE_APPEND(append_rocm, ROCM, OrtROCMProviderOptions, ROCM)
DEFINE_APPEND(append_dnnl, Dnnl, OrtDnnlProviderOptions, Dnnl)
DEFINE_APPEND(append_cann, CANN, OrtCANNProviderOptions, CANN)

#define CUDA "CUDAExecutionProvider"
#define TENSORRT "TensorrtExecutionProvider"
#define COREML "CoreMLExecutionProvider"
#define OPENVINO "OpenVINOExecutionProvider"

static const recipe recipes[] = {
    {CUDA, CUDA_API, append_cuda, .qualifier_key = "device_id"},
    {TENSORRT, CUDA_API, append_tensorrt, .qualifier_key = "device_id"},
    {"ROCMExecutionProvider", ROCM_API, append_rocm, .qualifier_key = "device_id"},
    {"CANNExecutionProvider", CANN_API, append_cann, .qualifier_key = "device_id"},
    {"DnnlExecutionProvider", DNNL_API, .append = append_dnnl},
    {OPENVINO, OPENVINO_API, append_openvino, NULL, "device_type", "num_of_threads"},
    {COREML, BY_NAME_API, append_by_name, "CoreML", .qualifier_key = "MLComputeUnits"},
    {"XnnpackExecutionProvider", BY_NAME_API, append_by_name, "XNNPACK",
     .threads_key = "intra_op_num_threads"},
    {"MIGraphXExecutionProvider", FULL_NAME_API, append_by_name, .qualifier_key = "device_id"},
    {"QNNExecutionProvider", BY_NAME_API, append_by_name, "QNN", .qualifier_key = "backend_type"},
    {"WebGpuExecutionProvider", BY_NAME_API, append_by_name, .old_name = "WebGPU"},
    {"VitisAIExecutionProvider", BY_NAME_API, append_by_name, .old_name = "VitisAI"},
    {"AzureExecutionProvider", BY_NAME_API, append_by_name, .old_name = "AZURE"},
};

static recipe recipe_for(const char *provider)
{
    for (size_t i = 0; i < IM_COUNT(recipes); i++) {
        if (im_str_equal(recipes[i].provider, provider)) {
            return recipes[i];
        }
    }
    return (recipe){provider, FULL_NAME_API, .append = append_by_name};
}

/* The KEY of DEVICE.KEY, or NULL. */
static const char *own_key(const char *provider, const char *key)
{
    const char *dot = strchr(key, '.');
    return dot && im_ort_names_provider(key, (size_t)(dot - key), provider) ? dot + 1 : NULL;
}

bool im_ort_is_provider_key(const im_ort_device *device, const char *key)
{
    bool found = device->provider && own_key(device->provider, key);
    for (size_t i = 0; !found && i < IM_COUNT(recipes); i++) {
        found = own_key(recipes[i].provider, key);
    }
    return found;
}

static bool add_qualifier(const recipe *how, const char *qualifier, json_t *chosen, im_error *err)
{
    if (!how->qualifier_key || !*qualifier) {
        return im_fail(err, "\":%s\" means nothing to this provider; leave it out", qualifier);
    }
    if (im_str_equal(how->provider, COREML)) {
        const im_compute_units *units = im_compute_units_named(qualifier);
        im_json_set_text(chosen, how->qualifier_key, units ? units->provider_name : NULL);
        return units || im_fail(err, "the compute units are " IM_COMPUTE_UNITS);
    }
    char *value = im_str_format("%s", qualifier);
    for (char *c = value; *c && im_str_equal(how->provider, OPENVINO); c++) {
        *c = (char)toupper((unsigned char)*c);
    }
    im_json_set_text(chosen, how->qualifier_key, value);
    free(value);
    return true;
}

/* What the user set outranks what --threads and the qualifier imply. */
static bool choose_options(const recipe *how, const char *qualifier, const json_t *params,
                           json_t *chosen, im_error *err)
{
    if (how->threads_key) {
        json_object_set_new(chosen, how->threads_key,
                            json_sprintf("%lld", (long long)im_json_int(params, "threads", 1)));
    }
    bool ok = !qualifier || add_qualifier(how, qualifier, chosen, err);
    const char *key = NULL;
    json_t *value = NULL;
    json_t *settings = json_object_get(params, "set");
    json_object_foreach (settings, key, value) {
        if (own_key(how->provider, key)) {
            json_object_set(chosen, own_key(how->provider, key), value);
        }
    }
    return ok;
}

/* OpenVINO's plug-in ignores num_of_threads, and takes the number among its properties. */
static void move_threads_to_properties(json_t *chosen)
{
    json_t *properties = json_loads(im_json_text(chosen, "load_config", "{}"), 0, NULL);
    if (json_is_object(properties)) {
        json_object_update_missing_new(
            im_json_child_object(properties, "CPU"),
            json_pack("{sO}", "INFERENCE_NUM_THREADS", json_object_get(chosen, "num_of_threads")));
        char *text = json_dumps(properties, 0);
        im_json_set_text(chosen, "load_config", text);
        json_object_del(chosen, "num_of_threads");
        free(text);
    }
    json_decref(properties);
}

static bool append(request *r, const im_ort_device *device, im_error *err)
{
    const recipe how = recipe_for(device->provider);
    json_t *chosen = json_object();
    bool ok = choose_options(&how, device->qualifier, r->params, chosen, err);
    if (device->plug_in && im_str_equal(how.provider, OPENVINO)) {
        move_threads_to_properties(chosen);
    }
    r->name = how.old_name ? how.old_name : how.provider;
    r->keys = im_alloc(json_object_size(chosen), sizeof *r->keys);
    r->values = im_alloc(json_object_size(chosen), sizeof *r->values);
    r->count = 0;
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (chosen, key, value) {
        r->keys[r->count] = key;
        r->values[r->count++] = json_string_value(value);
    }
    ok = ok
      && (device->plug_in
              ? CALL(SessionOptionsAppendExecutionProvider_V2, r->options, r->ort->env,
                     &device->plug_in, 1, r->keys, r->values, r->count)
              : im_ort_require(r->ort, how.api, "this provider", err) && how.append(r, err));
    free(r->keys);
    free(r->values);
    json_decref(chosen);
    return ok;
}

bool im_ort_place(const im_ort *ort, const im_ort_device *device, const json_t *params,
                  OrtSessionOptions *options, im_error *err)
{
    request r = {.ort = ort, .params = params, .options = options};
    bool ok = !device->provider || append(&r, device, err);
    /* As its manual advises, what TensorRT cannot take stays on the same GPU. */
    if (ok && im_str_equal(device->provider, TENSORRT) && im_ort_has_built_in(ort, CUDA)) {
        ok = append(&r, &(im_ort_device){.provider = CUDA, .qualifier = device->qualifier}, err);
    }
    return ok || im_error_context(err, "device %s cannot be used", device->label);
}
