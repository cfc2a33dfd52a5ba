#include "runtime/onnxruntime/gpu.h"

#include "base/file.h"
#include "base/str.h"
#include "host/cuda.h"

#include <dlfcn.h>
#include <glob.h>
#include <string.h>
#include <strings.h>

/* As onnxruntime.preload_dlls has them: each after those that it needs. A library that is loaded is
 * found again by its name, so the provider needs no search path. */
static const char *const CUDA_LIBRARIES[] = {"cublasLt", "cublas", "nvrtc", "curand",
                                             "cufft",    "cudart", "cudnn"};

static void load_matches(const char *folder, const char *name)
{
    im_buffer pattern = {0};
    for (const char *c = folder; *c; c++) {
        im_buffer_printf(&pattern, "%s%c", strchr("*?[\\", *c) ? "\\" : "", *c);
    }
    im_buffer_printf(&pattern, "/../../nvidia/*/lib/lib%s.so.*", name);
    glob_t found = {0};
    glob(pattern.data, 0, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        /* What does not load may be on the system's path; the provider will say if it is not. */
        dlopen(found.gl_pathv[i], RTLD_NOW | RTLD_LOCAL);
    }
    globfree(&found);
    im_buffer_free(&pattern);
}

void im_ort_load_cuda(const char *library)
{
    char *folder = im_path_folder(library);
    char *provider = im_path_join(folder, "libonnxruntime_providers_cuda.so");
    for (size_t i = 0; im_file_exists(provider) && i < IM_COUNT(CUDA_LIBRARIES); i++) {
        load_matches(folder, CUDA_LIBRARIES[i]);
    }
    free(provider);
    free(folder);
}

static bool is_off(const char *value)
{
    return im_str_equal(value, "0") || (value && strcasecmp(value, "false") == 0);
}

bool im_ort_check_replay(const json_t *params, im_error *err)
{
    static const char *const switches[] = {"enable_cuda_graph", "cuda_graph_enable",
                                           "enable_hip_graph", "enable_graph_capture",
                                           "enableGraphCapture"};
    const char *key = NULL;
    json_t *value = NULL;
    json_t *settings = json_object_get(params, "set");
    json_object_foreach (settings, key, value) {
        for (size_t i = 0; i < IM_COUNT(switches); i++) {
            if (im_str_ends(key, switches[i]) && !is_off(json_string_value(value))) {
                return im_fail(err,
                               "--set %s: a replayed graph needs I/O binding, and without it would "
                               "time stale results; leave it out, or bind the buffers yourself in "
                               "python:MODULE:FACTORY",
                               key);
            }
        }
    }
    return true;
}

/* The value of the key that ends so, whichever provider's name it starts with. */
static const char *setting(const json_t *params, const char *ending)
{
    const char *key = NULL;
    json_t *value = NULL;
    json_t *settings = json_object_get(params, "set");
    json_object_foreach (settings, key, value) {
        if (im_str_ends(key, ending)) {
            return json_string_value(value);
        }
    }
    return NULL;
}

static bool is_on(const json_t *params, const char *ending)
{
    return setting(params, ending) && !is_off(setting(params, ending));
}

const char *im_ort_precision(const im_ort_device *device, const json_t *params)
{
    if (!device->provider) {
        return is_on(params, "fastmath_arm64_bfloat16") ? "bfloat16" : "float32";
    }
    bool cuda = im_str_equal(device->provider, "CUDAExecutionProvider");
    if (!cuda && !im_str_equal(device->provider, "TensorrtExecutionProvider")) {
        return NULL;
    }
    bool exact = (cuda && is_off(setting(params, ".use_tf32")))
              || im_str_equal(getenv("NVIDIA_TF32_OVERRIDE"), "0") || !im_cuda_has_tf32();
    return !cuda && is_on(params, ".trt_fp16_enable") ? "float16"
         : !cuda && is_on(params, ".trt_bf16_enable") ? "bfloat16"
         : exact                                      ? "float32"
                                                      : "tf32";
}
