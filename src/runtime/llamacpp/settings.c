#include "runtime/llamacpp/settings.h"

#include "base/str.h"
#include "spec/option.h"

#include <string.h>
#include <strings.h>

typedef enum {
    BATCH,
    MICRO_BATCH,
    GPU_LAYERS,
    FLASH_ATTENTION,
    KEY_TYPE,
    VALUE_TYPE,
    SETTINGS,
} setting;

#define CACHE_TYPES "f32|f16|bf16|q8_0|q4_0|q4_1|iq4_nl|q5_0|q5_1"

/* Under the names that llama-bench gives them in its reports. */
static const im_option settings[SETTINGS] = {
    {"n_batch", .type = IM_OPTION_INTEGER, .least = 1, .most = 1 << 20},
    {"n_ubatch", .type = IM_OPTION_INTEGER, .least = 1, .most = 1 << 20},
    {"n_gpu_layers", .type = IM_OPTION_INTEGER, .most = 1 << 20},
    {"flash_attn", .type = IM_OPTION_INTEGER, .most = 1},
    {"type_k", CACHE_TYPES, .type = IM_OPTION_CHOICE},
    {"type_v", CACHE_TYPES, .type = IM_OPTION_CHOICE},
};

static setting setting_of(const char *key)
{
    setting which = 0;
    while (which < SETTINGS && !im_str_equal(settings[which].name, key)) {
        which++;
    }
    return which;
}

bool im_llama_owns_setting(const char *key)
{
    return setting_of(key) < SETTINGS;
}

static bool refuse_setting(const char *key, im_error *err)
{
    im_buffer known = {0};
    for (size_t i = 0; i < SETTINGS; i++) {
        im_buffer_separate(&known, i + 1 < SETTINGS ? ", " : " or ");
        im_buffer_puts(&known, settings[i].name);
    }
    im_error_write(err, "--set: llama.cpp has no setting \"%s\"; use %s", key, known.data);
    im_buffer_free(&known);
    return false;
}

bool im_llama_read_settings(const json_t *params, im_llama_request *request, im_error *err)
{
    int64_t numbers[SETTINGS] = {-1, -1, -1, -1};
    json_t *given = json_object_get(params, "set");
    const char *key = NULL;
    json_t *text = NULL;
    json_object_foreach (given, key, text) {
        setting which = setting_of(key);
        if (which == SETTINGS) {
            return refuse_setting(key, err);
        }
        json_t *value = im_option_parse(&settings[which], json_string_value(text), err);
        if (!value) {
            return im_error_context(err, "--set %s", key);
        }
        numbers[which] = json_integer_value(value);
        json_decref(value);
    }
    *request = (im_llama_request){
        .threads = im_json_int(params, "threads", 1),
        .batch = numbers[BATCH],
        .micro_batch = numbers[MICRO_BATCH],
        .gpu_layers = numbers[GPU_LAYERS],
        .flash_attention = numbers[FLASH_ATTENTION],
        .key_type = im_json_text(given, settings[KEY_TYPE].name, NULL),
        .value_type = im_json_text(given, settings[VALUE_TYPE].name, NULL),
    };
    return true;
}

void im_llama_list_devices(const im_llama_shim *shim, im_buffer *out)
{
    im_buffer_puts(out, "cpu");
    for (size_t i = 0; shim->device_at(i); i++) {
        im_buffer_printf(out, ", %s", shim->device_at(i));
    }
}

/* "cuda", "cuda:0" and "CUDA0" are one device, and "gpu:1" is the second of any kind. */
static bool names_device(const char *wanted, const char *device, size_t index)
{
    int length = (int)strcspn(wanted, ":");
    char *spelt =
        im_str_format("%.*s%s", length, wanted, wanted[length] ? wanted + length + 1 : "0");
    char *generic = im_str_format("gpu%zu", index);
    bool names = strcasecmp(wanted, device) == 0 || strcasecmp(spelt, device) == 0
              || strcasecmp(spelt, generic) == 0;
    free(generic);
    free(spelt);
    return names;
}

bool im_llama_find_device(const im_llama_shim *shim, const char *wanted, const char **device,
                          im_error *err)
{
    *device = NULL;
    if (strcasecmp(wanted, "cpu") == 0) {
        return true;
    }
    for (size_t i = 0; (*device = shim->device_at(i)); i++) {
        if (names_device(wanted, *device, i)) {
            return true;
        }
    }
    im_buffer known = {0};
    im_llama_list_devices(shim, &known);
    im_error_write(err,
                   "this build of llama.cpp has no device \"%s\"; use %s, or name another "
                   "build with --llama-lib",
                   wanted, known.data);
    im_buffer_free(&known);
    return false;
}
