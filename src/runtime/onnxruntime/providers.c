#include "runtime/onnxruntime/providers.h"

#include "base/file.h"
#include "base/str.h"
#include "runtime/coreml/units.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#define SUFFIX "ExecutionProvider"
#define PLUG_IN_PREFIX "libonnxruntime_providers_"

enum {
    PLUG_IN_API = 22
};

/* What the library and its plug-ins offer. */
typedef struct {
    const im_ort *ort;
    char **built_in;
    int built_in_count;
    const OrtEpDevice *const *devices;
    size_t device_count;
} offer;

char *im_ort_short_name(const char *provider)
{
    const char *suffix = strstr(provider, SUFFIX);
    char *name = suffix ? im_str_format("%.*s%s", (int)(suffix - provider), provider,
                                        suffix + strlen(SUFFIX))
                        : im_str_format("%s", provider);
    for (char *c = name; *c; c++) {
        *c = (char)tolower((unsigned char)*c);
    }
    return name;
}

static bool is_word(const char *text, size_t length, const char *word)
{
    return strlen(word) == length && strncasecmp(text, word, length) == 0;
}

bool im_ort_names_provider(const char *text, size_t length, const char *provider)
{
    char *name = im_ort_short_name(provider);
    bool same = is_word(text, length, name) || is_word(text, length, provider);
    free(name);
    return same;
}

bool im_ort_wants_cpu(const json_t *params)
{
    const char *device = im_json_text(params, "device", "cpu");
    return im_ort_names_provider(device, strlen(device), "CPU" SUFFIX);
}

static char *plug_in_within(const char *folder)
{
    char *found = NULL;
    char **names = NULL;
    size_t count = 0;
    im_file_list(folder, &names, &count, &(im_error){0});
    for (size_t i = 0; i < count; i++) {
        if (!found && im_str_starts(names[i], PLUG_IN_PREFIX)
            && !im_str_starts(names[i], PLUG_IN_PREFIX "shared.")
            && (im_str_ends(names[i], ".so") || im_str_ends(names[i], ".dylib"))) {
            found = im_path_join(folder, names[i]);
        }
        free(names[i]);
    }
    free(names);
    return found;
}

bool im_ort_locate_plug_in(const char *wanted, char **path, im_error *err)
{
    char *file = im_file_is_folder(wanted) ? plug_in_within(wanted) : im_str_copy(wanted);
    /* ONNX Runtime takes a relative path to start from its own folder. */
    *path = file ? realpath(file, NULL) : NULL;
    free(file);
    return *path
        || im_fail(err,
                   "--provider-lib: no provider library at %s; name a " PLUG_IN_PREFIX
                   "* file, or the folder of the package that holds it",
                   wanted);
}

/* Some plug-ins take their name from this: "acme" for libonnxruntime_providers_acme.so.1. */
static char *registration_name(const char *path)
{
    static const char *const prefixes[] = {"lib", "onnxruntime_", "providers_"};
    const char *name = im_path_name(path);
    for (size_t i = 0; i < IM_COUNT(prefixes); i++) {
        name += im_str_starts(name, prefixes[i]) ? strlen(prefixes[i]) : 0;
    }
    return im_str_copy_n(name, strcspn(name, "."));
}

static bool register_plug_in(const im_ort *ort, const char *wanted, im_error *err)
{
    char *path = NULL;
    bool ok = im_ort_locate_plug_in(wanted, &path, err);
    if (ok) {
        char *name = registration_name(path);
        OrtStatus *status = ort->api->RegisterExecutionProviderLibrary(ort->env, name, path);
        free(name);
        /* The stages of a pipeline share one environment. */
        ok = im_ort_ok(ort, status, err) || strstr(err->message, "already registered")
          || im_error_context(err, "%s is not a provider library that works here", wanted);
    }
    free(path);
    return ok;
}

static bool open_offer(const json_t *params, offer *o, im_error *err)
{
    const im_ort *ort = o->ort;
    const json_t *libraries = json_object_get(params, "provider_lib");
    bool ok =
        im_ort_ok(ort, ort->api->GetAvailableProviders(&o->built_in, &o->built_in_count), err);
    if (!ok || json_array_size(libraries) == 0) {
        return ok;
    }
    ok = im_ort_require(ort, PLUG_IN_API, "--provider-lib", err);
    for (size_t i = 0; ok && i < json_array_size(libraries); i++) {
        ok = register_plug_in(ort, json_string_value(json_array_get(libraries, i)), err);
    }
    return ok
        && im_ort_ok(ort, ort->api->GetEpDevices(ort->env, &o->devices, &o->device_count), err);
}

static void close_offer(const offer *o)
{
    if (o->built_in) {
        im_ort_ok(o->ort, o->ort->api->ReleaseAvailableProviders(o->built_in, o->built_in_count),
                  &(im_error){0});
    }
}

static const char *provider_of(const offer *o, size_t index)
{
    return o->ort->api->EpDevice_EpName(o->devices[index]);
}

static const char *hardware_of(const offer *o, size_t index)
{
    const OrtApi *api = o->ort->api;
    OrtHardwareDeviceType type = api->HardwareDevice_Type(api->EpDevice_Device(o->devices[index]));
    return type == OrtHardwareDeviceType_GPU ? "gpu"
         : type == OrtHardwareDeviceType_NPU ? "npu"
                                             : "cpu";
}

/* Its place among its provider's devices, or among those of them that are of its kind. */
static size_t ordinal_of(const offer *o, size_t index, bool of_its_kind)
{
    size_t ordinal = 0;
    for (size_t i = 0; i < index; i++) {
        ordinal += im_str_equal(provider_of(o, i), provider_of(o, index))
                && (!of_its_kind || im_str_equal(hardware_of(o, i), hardware_of(o, index)));
    }
    return ordinal;
}

/* As in "openvino:gpu"; the second of a kind goes by its number. */
static char *label_of(const offer *o, size_t index)
{
    char *name = im_ort_short_name(provider_of(o, index));
    char *label = ordinal_of(o, index, true)
                    ? im_str_format("%s:%zu", name, ordinal_of(o, index, false))
                    : im_str_format("%s:%s", name, hardware_of(o, index));
    free(name);
    return label;
}

static void list_offer(const offer *o, im_buffer *out)
{
    im_buffer_puts(out, "cpu");
    for (size_t i = 0; i < o->device_count + (size_t)o->built_in_count; i++) {
        bool plugged = i < o->device_count;
        const char *provider = plugged ? provider_of(o, i) : o->built_in[i - o->device_count];
        if (!im_str_equal(provider, "CPU" SUFFIX)) {
            char *name = plugged ? label_of(o, i) : im_ort_short_name(provider);
            im_buffer_printf(out, ", %s", name);
            free(name);
        }
    }
}

static bool qualifies(const offer *o, size_t index, const char *qualifier)
{
    char *ordinal = im_str_format("%zu", ordinal_of(o, index, false));
    bool fits = !qualifier || strcasecmp(qualifier, hardware_of(o, index)) == 0
             || im_str_equal(qualifier, ordinal);
    free(ordinal);
    return fits;
}

static bool choose(const offer *o, const char *typed, im_ort_device *device)
{
    size_t length = strcspn(typed, ":");
    const char *qualifier = typed[length] ? typed + length + 1 : NULL;
    for (size_t i = 0; i < o->device_count; i++) {
        if (im_ort_names_provider(typed, length, provider_of(o, i)) && qualifies(o, i, qualifier)) {
            *device = (im_ort_device){im_str_copy(provider_of(o, i)), NULL, o->devices[i],
                                      label_of(o, i)};
            return true;
        }
    }
    for (int i = 0; i < o->built_in_count; i++) {
        if (im_ort_names_provider(typed, length, o->built_in[i])) {
            char *name = im_ort_short_name(o->built_in[i]);
            *device = (im_ort_device){im_str_copy(o->built_in[i]), im_str_copy(qualifier), NULL,
                                      im_str_format("%s%s", name, typed + length)};
            free(name);
            return true;
        }
    }
    return false;
}

static bool refuse(const offer *o, const char *typed, im_error *err)
{
    im_buffer list = {0};
    list_offer(o, &list);
    im_error_write(
        err, "this ONNX Runtime (%s) has no device \"%s\", only %s; %s",
        o->ort->base->GetVersionString(), typed, list.data,
        o->devices ? "a plug-in offers only hardware that it supports, so try a build that has the "
                     "provider, with --ort-lib"
                   : "name a build that has it with --ort-lib, or its plug-in with --provider-lib");
    im_buffer_free(&list);
    return false;
}

bool im_ort_find_device(const im_ort *ort, const json_t *params, im_ort_device *device,
                        im_error *err)
{
    if (im_ort_wants_cpu(params)) {
        return true;
    }
    const char *given = im_json_text(params, "device", "");
    char *typed = im_str_format("%s%s", im_compute_units_named(given) ? "coreml:" : "", given);
    offer o = {.ort = ort};
    bool ok = open_offer(params, &o, err) && (choose(&o, typed, device) || refuse(&o, typed, err));
    close_offer(&o);
    free(typed);
    return ok;
}

bool im_ort_list_devices(const im_ort *ort, const json_t *params, im_buffer *out, im_error *err)
{
    offer o = {.ort = ort};
    bool ok = open_offer(params, &o, err);
    if (ok) {
        list_offer(&o, out);
    }
    close_offer(&o);
    return ok;
}

bool im_ort_has_built_in(const im_ort *ort, const char *provider)
{
    offer o = {.ort = ort};
    bool found = false;
    open_offer(NULL, &o, &(im_error){0});
    for (int i = 0; i < o.built_in_count; i++) {
        found |= im_str_equal(o.built_in[i], provider);
    }
    close_offer(&o);
    return found;
}
