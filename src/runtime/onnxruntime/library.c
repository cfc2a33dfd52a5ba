#include "runtime/onnxruntime/library.h"

#include "base/file.h"
#include "base/str.h"
#include "host/installation.h"

#include <dlfcn.h>
#include <string.h>

/* A library serves every version up to its own. This one, of ONNX Runtime 1.10, is the first with
 * HasValue, the newest function that running a model needs. */
enum {
    OLDEST_API = 10
};

#if defined(__APPLE__)
#define SYSTEM_LIBRARY "libonnxruntime.dylib"
#else
#define SYSTEM_LIBRARY "libonnxruntime.so"
#endif
#if !defined(IM_ORT_LIBRARY)
#define IM_ORT_LIBRARY SYSTEM_LIBRARY
#endif

static char *library_in(const char *folder, const char *subfolder)
{
    char *place = im_str_format("%s/%s", folder, subfolder);
    char *found = NULL;
    char **names = NULL;
    size_t count = 0;
    im_file_list(place, &names, &count, &(im_error){0});
    for (size_t i = 0; i < count; i++) {
        if (!found && im_str_starts(names[i], "libonnxruntime.")
            && (strstr(names[i], ".so") || im_str_ends(names[i], ".dylib"))) {
            found = im_path_join(place, names[i]);
        }
        free(names[i]);
    }
    free(names);
    free(place);
    return found;
}

/* The one that was installed with the program, else that of the build, else the system's. */
static char *usual_library(void)
{
    char *carried = im_installation_find(SYSTEM_LIBRARY);
    return carried ? carried
                   : im_str_copy(im_file_exists(IM_ORT_LIBRARY) ? IM_ORT_LIBRARY : SYSTEM_LIBRARY);
}

bool im_ort_locate(const char *wanted, char **path, im_error *err)
{
    /* A release archive, a wheel's package, and the site-packages that hold it. */
    static const char *const subfolders[] = {"", "lib", "capi", "onnxruntime/capi"};
    *path = NULL;
    if (!wanted) {
        *path = usual_library();
    } else if (im_file_is_folder(wanted)) {
        for (size_t i = 0; !*path && i < IM_COUNT(subfolders); i++) {
            *path = library_in(wanted, subfolders[i]);
        }
    } else if (im_file_exists(wanted)) {
        /* Without a slash, dlopen would search the system's folders instead. */
        *path = im_str_format("%s%s", strchr(wanted, '/') ? "" : "./", wanted);
    }
    return *path
        || im_fail(err,
                   "--ort-lib: no ONNX Runtime library at %s; name a %s file, or the folder of an "
                   "installed onnxruntime package",
                   wanted, SYSTEM_LIBRARY);
}

bool im_ort_open(const char *wanted, im_ort *ort, im_error *err)
{
    if (!im_ort_locate(wanted, &ort->path, err)) {
        return false;
    }
    void *library = dlopen(ort->path, RTLD_NOW | RTLD_LOCAL);
    if (!library) {
        return im_fail(err, "cannot open ONNX Runtime: %s; name a working one with --ort-lib",
                       dlerror());
    }
    const OrtApiBase *(*entry)(void) = (const OrtApiBase *(*)(void))dlsym(library, "OrtGetApiBase");
    if (!entry) {
        return im_fail(err, "%s is not ONNX Runtime; give --ort-lib a %s", ort->path,
                       SYSTEM_LIBRARY);
    }
    ort->base = entry();
    ort->api = ort->base->GetApi(OLDEST_API);
    if (!ort->api) {
        return im_fail(err, "%s is ONNX Runtime %s; use 1.%d or later", ort->path,
                       ort->base->GetVersionString(), OLDEST_API);
    }
    /* Errors come back as statuses; logging them too would say everything twice. */
    const OrtLoggingLevel level = ORT_LOGGING_LEVEL_FATAL;
    return im_ort_ok(ort,
                     ort->listen ? ort->api->CreateEnvWithCustomLogger(
                                       ort->listen, ort->listener, level, "infermeter", &ort->env)
                                 : ort->api->CreateEnv(level, "infermeter", &ort->env),
                     err);
}

bool im_ort_require(const im_ort *ort, unsigned version, const char *feature, im_error *err)
{
    return ort->base->GetApi(version)
        || im_fail(err,
                   "%s needs ONNX Runtime 1.%u or later, and this is %s; name one with --ort-lib",
                   feature, version, ort->base->GetVersionString());
}

/* Messages cite source files by their paths on the machine that built the library. */
static void add_word(im_buffer *out, const char *word, size_t length)
{
    char *copy = im_str_copy_n(word, length);
    const char *slash = strchr(copy, '/');
    bool is_source = slash && (strstr(slash, ".cc:") || strstr(slash, ".h:"));
    /* The path may follow a colon with no space between. */
    if (is_source && slash > copy && slash[-1] == ':') {
        im_buffer_printf(out, "%.*s ", (int)(slash - copy), copy);
    }
    im_buffer_puts(out, is_source ? im_path_name(copy) : copy);
    free(copy);
}

bool im_ort_ok(const im_ort *ort, OrtStatus *status, im_error *err)
{
    if (!status) {
        return true;
    }
    im_buffer text = {0};
    for (const char *rest = ort->api->GetErrorMessage(status); *rest;) {
        size_t length = strcspn(rest, " \n");
        size_t gap = strspn(rest + length, " \n");
        add_word(&text, rest, length);
        im_buffer_add(&text, rest + length, rest[length + gap] ? gap : 0);
        rest += length + gap;
    }
    im_error_write(err, "ONNX Runtime: %s", im_buffer_text(&text));
    im_buffer_free(&text);
    ort->api->ReleaseStatus(status);
    return false;
}
