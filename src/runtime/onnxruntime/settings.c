#include "runtime/onnxruntime/settings.h"

#include "base/str.h"
#include "runtime/onnxruntime/placement.h"
#include "spec/option.h"

#include <stdio.h>
#include <string.h>

/* Session options that have functions of their own, under the names that Python gives them. */
typedef enum {
    INTER_OP_THREADS,
    EXECUTION_MODE,
    MEMORY_ARENA,
    MEMORY_PATTERN,
    CONFIG_ENTRY,
} setting;

static const im_option named_settings[CONFIG_ENTRY] = {
    {"inter_op_num_threads", .type = IM_OPTION_INTEGER, .most = 4096},
    {"execution_mode", "sequential|parallel", .type = IM_OPTION_CHOICE},
    {"enable_cpu_mem_arena", "0|1|false|true", .type = IM_OPTION_CHOICE},
    {"enable_mem_pattern", "0|1|false|true", .type = IM_OPTION_CHOICE},
};

static setting setting_of(const char *key)
{
    setting which = 0;
    while (which < CONFIG_ENTRY && !im_str_equal(named_settings[which].name, key)) {
        which++;
    }
    return which;
}

bool im_ort_owns_setting(const char *key)
{
    return im_str_starts(key, "session.") || im_str_starts(key, "ep.")
        || setting_of(key) != CONFIG_ENTRY;
}

static OrtStatus *apply_named(const OrtApi *api, setting which, const json_t *value,
                              OrtSessionOptions *options)
{
    const char *word = json_string_value(value);
    bool on =
        im_str_equal(word, "1") || im_str_equal(word, "true") || im_str_equal(word, "parallel");
    switch (which) {
    case INTER_OP_THREADS:
        return api->SetInterOpNumThreads(options, (int)json_integer_value(value));
    case EXECUTION_MODE:
        return api->SetSessionExecutionMode(options, on ? ORT_PARALLEL : ORT_SEQUENTIAL);
    case MEMORY_ARENA:
        return on ? api->EnableCpuMemArena(options) : api->DisableCpuMemArena(options);
    default: return on ? api->EnableMemPattern(options) : api->DisableMemPattern(options);
    }
}

static bool apply(const im_ort *ort, const char *key, const char *text, OrtSessionOptions *options,
                  im_error *err)
{
    setting which = setting_of(key);
    if (which == CONFIG_ENTRY) {
        return im_ort_ok(ort, ort->api->AddSessionConfigEntry(options, key, text), err);
    }
    json_t *value = im_option_parse(&named_settings[which], text, err);
    bool ok = value && im_ort_ok(ort, apply_named(ort->api, which, value, options), err);
    json_decref(value);
    return ok;
}

static GraphOptimizationLevel level_named(const char *name)
{
    return im_str_equal(name, "none")     ? ORT_DISABLE_ALL
         : im_str_equal(name, "basic")    ? ORT_ENABLE_BASIC
         : im_str_equal(name, "extended") ? ORT_ENABLE_EXTENDED
                                          : ORT_ENABLE_ALL;
}

bool im_ort_configure(const im_ort *ort, const im_ort_device *device, const json_t *params,
                      OrtSessionOptions *options, im_error *err)
{
    const OrtApi *api = ort->api;
    int threads = (int)im_json_int(params, "threads", 1);
    GraphOptimizationLevel level = level_named(im_json_text(params, "graph_opt", "all"));
    bool ok = im_ort_ok(ort, api->SetIntraOpNumThreads(options, threads), err)
           && im_ort_ok(ort, api->SetInterOpNumThreads(options, 1), err)
           && im_ort_ok(ort, api->SetSessionExecutionMode(options, ORT_SEQUENTIAL), err)
           && im_ort_ok(ort, api->SetSessionGraphOptimizationLevel(options, level), err);
    const char *key = NULL;
    json_t *value = NULL;
    json_t *settings = json_object_get(params, "set");
    json_object_foreach (settings, key, value) {
        ok = ok
          && (im_ort_is_provider_key(device, key)
              || apply(ort, key, json_string_value(value), options, err)
              || im_error_context(err, "--set %s", key));
    }
    json_t *sizes = json_object_get(params, "fixed_dims");
    json_object_foreach (sizes, key, value) {
        ok = ok
          && im_ort_ok(ort,
                       api->AddFreeDimensionOverrideByName(options, key, json_integer_value(value)),
                       err);
    }
    return ok && im_ort_place(ort, device, params, options, err);
}

/* Reads in small pieces, since the worker's peak memory is being measured. */
static bool file_lacks(const char *path, const char *text)
{
    char window[16384];
    size_t wanted = strlen(text) + 1;
    FILE *file = wanted < sizeof window / 2 ? fopen(path, "re") : NULL;
    bool lacks = file != NULL;
    for (size_t kept = 0; lacks && !feof(file) && !ferror(file);) {
        size_t size = kept + fread(window + kept, 1, sizeof window - kept, file);
        lacks = !memmem(window, size, text, wanted);
        kept = IM_MIN(size, wanted);
        memmove(window, window + size - kept, kept);
    }
    if (file) {
        fclose(file);
    }
    return lacks;
}

void im_ort_check_keys(const im_ort *ort, const im_ort_device *device, const json_t *params,
                       json_t *warnings)
{
    const char *key = NULL;
    json_t *value = NULL;
    json_t *settings = json_object_get(params, "set");
    json_object_foreach (settings, key, value) {
        /* Providers put their keys together at run time, and a plug-in has any name. */
        bool may_be_plug_ins =
            json_object_get(params, "provider_lib") && !im_str_starts(key, "session.");
        if (setting_of(key) == CONFIG_ENTRY && !im_str_starts(key, "ep.") && !may_be_plug_ins
            && !im_ort_is_provider_key(device, key) && file_lacks(ort->path, key)) {
            json_array_append_new(
                warnings, json_pack("{ss so}", "code", "unknown_setting", "message",
                                    json_sprintf("this ONNX Runtime seems not to know \"%s\", and "
                                                 "ignores such keys; check its spelling",
                                                 key)));
        }
    }
}
