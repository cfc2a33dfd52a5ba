#include "host/cuda.h"

#include "base/memory.h"

#include <dlfcn.h>

/* The driver's interface is declared here, so that building needs no toolkit. It is stable: a
 * function that changes gets a new name. Each returns 0 or an error's number. */
#define FUNCTIONS(X)                                                                               \
    X(cuInit, unsigned)                                                                            \
    X(cuGetErrorString, int, const char **)                                                        \
    X(cuDeviceGet, int *, int)                                                                     \
    X(cuDeviceGetName, char *, int, int)                                                           \
    X(cuDeviceGetAttribute, int *, int, int)                                                       \
    X(cuDevicePrimaryCtxGetState, int, unsigned *, int *)                                          \
    X(cuDevicePrimaryCtxRetain, void **, int)                                                      \
    X(cuCtxPushCurrent_v2, void *)                                                                 \
    X(cuCtxPopCurrent_v2, void **)                                                                 \
    X(cuCtxSetCurrent, void *)                                                                     \
    X(cuCtxSynchronize, void)                                                                      \
    X(cuCtxResetPersistingL2Cache, void)                                                           \
    X(cuMemAlloc_v2, uint64_t *, size_t)                                                           \
    X(cuMemsetD8_v2, uint64_t, unsigned char, size_t)                                              \
    X(cuMemcpyHtoD_v2, uint64_t, const void *, size_t)                                             \
    X(cuMemcpyDtoH_v2, void *, uint64_t, size_t)                                                   \
    X(cuMemcpyDtoD_v2, uint64_t, uint64_t, size_t)
#define DECLARE(name, ...) int (*name)(__VA_ARGS__);
#define FIND(name, ...)                                                                            \
    c->name = (int (*)(__VA_ARGS__))dlsym(library, #name);                                         \
    found &= c->name != NULL;

static const char LIBRARY[] = "libcuda.so.1";

enum {
    ERROR_OUT_OF_MEMORY = 2,
    ATTRIBUTE_L2_CACHE_SIZE = 38,
    ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR = 75,
    AMPERE = 8,
};

struct im_cuda {
    FUNCTIONS(DECLARE)
    void **contexts;
    size_t context_count;
    char name[256];
    uint64_t ballast;
    size_t ballast_bytes;
};

static bool succeeded(const im_cuda *c, int result, const char *doing, im_error *err)
{
    const char *text = NULL;
    if (result == 0) {
        return true;
    }
    c->cuGetErrorString(result, &text);
    return im_fail(err, "%s: %s (CUDA error %d)%s", doing, text ? text : "unknown", result,
                   result == ERROR_OUT_OF_MEMORY ? "; use smaller sizes, or free the GPU" : "");
}

static bool find_functions(im_cuda *c, void *library)
{
    bool found = true;
    FUNCTIONS(FIND)
    return found;
}

static int retain(im_cuda *c, int device)
{
    return c->cuDevicePrimaryCtxRetain(IM_PUSH(c->contexts, c->context_count), device);
}

bool im_cuda_open(int index, im_cuda **cuda, im_error *err)
{
    im_cuda *c = *cuda = im_alloc(1, sizeof *c);
    void *library = dlopen(LIBRARY, RTLD_NOW | RTLD_LOCAL);
    int device = 0;
    int cache_bytes = 0;
    const char *opening = "cannot open the GPU";
    bool ok =
        (library
         || im_fail(err,
                    "no NVIDIA GPU: the driver's %s cannot be opened; install the driver, or use a "
                    "machine that has a GPU",
                    LIBRARY))
        && (find_functions(c, library)
            || im_fail(err, "the NVIDIA driver lacks functions of CUDA 11; update it"))
        && succeeded(c, c->cuInit(0), "no NVIDIA GPU is usable", err)
        && succeeded(c, c->cuDeviceGet(&device, index), "no NVIDIA GPU has that number", err)
        && succeeded(c, c->cuDeviceGetName(c->name, sizeof c->name, device), opening, err)
        && succeeded(c, c->cuDeviceGetAttribute(&cache_bytes, ATTRIBUTE_L2_CACHE_SIZE, device),
                     opening, err)
        && succeeded(c, retain(c, device), opening, err)
        && succeeded(c, c->cuCtxSetCurrent(c->contexts[0]), opening, err);
    c->ballast_bytes = 4 * (size_t)IM_MAX(cache_bytes, 1 << 20);
    return ok && im_cuda_allocate(c, c->ballast_bytes, &c->ballast, err);
}

im_cuda *im_cuda_in_use(void)
{
    im_cuda c = {0};
    void *library = dlopen(LIBRARY, RTLD_NOW | RTLD_NOLOAD);
    bool found = library && find_functions(&c, library);
    int device = 0;
    /* A driver that has not been started refuses the first. */
    for (int index = 0; found && c.cuDeviceGet(&device, index) == 0; index++) {
        int active = 0;
        if (c.cuDevicePrimaryCtxGetState(device, &(unsigned){0}, &active) == 0 && active) {
            retain(&c, device);
        }
    }
    return c.context_count ? im_memdup(&c, sizeof c) : NULL;
}

bool im_cuda_has_tf32(void)
{
    im_cuda c = {0};
    void *library = dlopen(LIBRARY, RTLD_NOW | RTLD_NOLOAD);
    bool found = library && find_functions(&c, library);
    int major = 0;
    for (int index = 0, device = 0; found && major < AMPERE && c.cuDeviceGet(&device, index) == 0;
         index++) {
        c.cuDeviceGetAttribute(&major, ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device);
    }
    return major >= AMPERE;
}

const char *im_cuda_name(const im_cuda *cuda)
{
    return cuda->name;
}

bool im_cuda_allocate(im_cuda *cuda, size_t size, uint64_t *address, im_error *err)
{
    return succeeded(cuda, cuda->cuMemAlloc_v2(address, size), "cannot allocate on the GPU", err);
}

bool im_cuda_write(im_cuda *cuda, uint64_t address, const void *from, size_t size, im_error *err)
{
    return succeeded(cuda, cuda->cuMemcpyHtoD_v2(address, from, size), "cannot copy to the GPU",
                     err);
}

bool im_cuda_read(im_cuda *cuda, uint64_t address, void *into, size_t size, im_error *err)
{
    return succeeded(cuda, cuda->cuMemcpyDtoH_v2(into, address, size), "cannot copy from the GPU",
                     err);
}

bool im_cuda_copy(im_cuda *cuda, uint64_t to, uint64_t from, size_t size, im_error *err)
{
    return succeeded(cuda, cuda->cuMemcpyDtoD_v2(to, from, size), "cannot copy on the GPU", err);
}

bool im_cuda_flush(im_cuda *cuda, im_error *err)
{
    /* Devices that cannot pin lines in the cache refuse this. */
    cuda->cuCtxResetPersistingL2Cache();
    return succeeded(cuda, cuda->cuMemsetD8_v2(cuda->ballast, 0, cuda->ballast_bytes),
                     "cannot flush the GPU's cache", err)
        && im_cuda_finish(cuda, err);
}

bool im_cuda_finish(im_cuda *cuda, im_error *err)
{
    int result = 0;
    /* The code being timed may have left any context current. */
    for (size_t i = 0; result == 0 && i < cuda->context_count; i++) {
        result = cuda->cuCtxPushCurrent_v2(cuda->contexts[i]);
        if (result == 0) {
            result = cuda->cuCtxSynchronize();
            cuda->cuCtxPopCurrent_v2(&(void *){NULL});
        }
    }
    return succeeded(cuda, result, "its work on the GPU failed", err);
}
