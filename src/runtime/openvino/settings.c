#include "runtime/openvino/settings.h"

#include "base/str.h"

#include <ctype.h>
#include <string.h>

#define THREADS "INFERENCE_NUM_THREADS"
#define PRECISION "INFERENCE_PRECISION_HINT"

bool im_ov_owns_setting(const char *key)
{
    return !key[strspn(key, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_")];
}

char *im_ov_spell(const char *key, const char *value)
{
    return im_str_format("core.compile_model(model, device, {\"%s\": \"%s\"})",
                         im_str_equal(key, "threads") ? THREADS : key, value);
}

static char *in_case(const char *text, int (*change)(int))
{
    char *changed = im_str_format("%s", text);
    for (char *c = changed; *c; c++) {
        *c = (char)change((unsigned char)*c);
    }
    return changed;
}

bool im_ov_list_devices(const im_ov *ov, im_buffer *out, im_error *err)
{
    im_ov_devices devices = {0};
    bool ok = IM_OV_CALL(ov, core_get_available_devices, ov->core, &devices);
    for (size_t i = 0; ok && i < devices.count; i++) {
        char *name = in_case(devices.names[i], tolower);
        im_buffer_printf(out, "%s%s", i ? ", " : "", name);
        free(name);
    }
    return ok;
}

/* Listing the devices loads every plug-in, which a CPU's figures should not include. Devices such
 * as AUTO are not listed, and would not say where a figure comes from. */
bool im_ov_find_device(const im_ov *ov, const json_t *params, char **device, im_error *err)
{
    const char *typed = im_json_text(params, "device", "cpu");
    *device = in_case(typed, toupper);
    if (im_str_equal(*device, "CPU")) {
        return true;
    }
    im_ov_devices devices = {0};
    bool found = false;
    ov->core_get_available_devices(ov->core, &devices);
    for (size_t i = 0; i < devices.count; i++) {
        const char *rest = devices.names[i] + IM_MIN(strlen(*device), strlen(devices.names[i]));
        found |= im_str_starts(devices.names[i], *device) && (!*rest || *rest == '.');
    }
    im_buffer usable = {0};
    if (!found && im_ov_list_devices(ov, &usable, err)) {
        im_error_write(err, "OpenVINO has no device \"%s\" here; use %s", typed,
                       im_buffer_text(&usable));
    }
    im_buffer_free(&usable);
    return found;
}

/* Left alone, it would compute in bfloat16 or float16 where it can, quantise activations and
 * caches, pin itself to the first cores, and use no more threads than there are physical cores. */
static json_t *fair_properties(const char *device, const json_t *params)
{
    json_t *properties = json_pack("{ss}", "PERFORMANCE_HINT", "LATENCY");
    if (!im_str_starts(device, "NPU")) {
        im_json_set_text(properties, PRECISION, "f32");
    }
    if (im_str_equal(device, "CPU")) {
        json_object_update_new(
            properties,
            json_pack("{so ss ss ss ss ss}", THREADS,
                      json_sprintf("%lld", (long long)im_json_int(params, "threads", 1)),
                      "NUM_STREAMS", "1", "ENABLE_CPU_PINNING", "NO", "ENABLE_HYPER_THREADING",
                      "YES", "KV_CACHE_PRECISION", "f32", "DYNAMIC_QUANTIZATION_GROUP_SIZE", "0"));
    }
    return properties;
}

bool im_ov_configure(const im_ov *ov, const char *device, const json_t *params, im_error *err)
{
    json_t *properties = fair_properties(device, params);
    json_object_update(properties, json_object_get(params, "set"));
    bool ok = true;
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (properties, key, value) {
        ok = ok
          && (IM_OV_CALL(ov, core_set_property, ov->core, device, key, json_string_value(value))
              || im_error_context(err, "--set %s=%s", key, json_string_value(value)));
    }
    json_decref(properties);
    return ok;
}

void im_ov_read_back(const im_ov *ov, const im_ov_model *model, json_t *runtime)
{
    char *text = NULL;
    if (ov->compiled_model_get_property(model, THREADS, &text) == 0) {
        im_json_set_int(runtime, "threads", strtol(text, NULL, 10));
        ov->free(text);
    }
    if (ov->compiled_model_get_property(model, PRECISION, &text) == 0) {
        im_json_set_text(runtime, "precision",
                         im_str_equal(text, "bf16")                                   ? "bfloat16"
                         : im_str_equal(text, "f16")                                  ? "float16"
                         : im_str_equal(text, "f32") || im_str_equal(text, "dynamic") ? "float32"
                                                                                      : text);
        ov->free(text);
    }
}
